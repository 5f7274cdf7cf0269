"""The choices that the registry and kernels take."""

import enum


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
