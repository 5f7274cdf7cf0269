"""The platforms, and the four kinds of plugin."""

import enum
from array import array
from typing import Any, Protocol

#: Anything with the buffer protocol that holds float32, or their raw bytes.
Buffer = Any


class Platform(enum.Enum):
    CUDA = "cuda"
    ROCM = "rocm"
    HOST = "host"


class PluginKind(enum.Enum):
    BLAS = "blas"
    DNN = "dnn"
    FFT = "fft"
    RNG = "rng"


class CachePreference(enum.Enum):
    """How a kernel would like on-chip memory to be split."""

    NONE = "none"
    SHARED = "shared"
    L1 = "l1"
    EQUAL = "equal"


class Blas(Protocol):
    def matmul(self, a: Buffer, b: Buffer, m: int, n: int, k: int) -> "array[float]":
        """Returns the m by n product of `a`, m by k, and `b`, k by n. All are row-major."""


class Dnn(Protocol):
    def convolve(
        self,
        images: Buffer,
        filters: Buffer,
        image_shape: tuple[int, int, int, int],
        filter_shape: tuple[int, int, int, int],
    ) -> "array[float]":
        """Cross-correlates NCHW images with KCRS filters, with stride 1 and no padding."""


class Fft(Protocol):
    def transform(self, signal: Buffer, inverse: bool = False) -> "array[float]":
        """Returns the unscaled transform of complex numbers, as real and imaginary pairs."""


class Rng(Protocol):
    def uniform(self, count: int, seed: int) -> "array[float]":
        """Returns numbers between 0 and 1. For one plugin, the seed decides them."""
