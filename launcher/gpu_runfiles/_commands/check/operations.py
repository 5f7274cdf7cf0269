"""The operations. Each runs in a process of its own, and returns a note on what it saw."""

import bisect
import ctypes
import functools
import random
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from gpu_runfiles._runtime.devices import device_class
from gpu_runfiles._runtime.kernel import Kernel
from gpu_runfiles._runtime.kinds import Platform, PluginKind
from gpu_runfiles._runtime.plugins import host
from gpu_runfiles._runtime.plugins.catalog import BUILT_IN, BuiltIn
from gpu_runfiles._runtime.plugins.cuda import uniform_on_host

# Above what TF32, which some libraries choose by themselves, loses on these sizes.
_TOLERANCE = 0.02

# Two samples of this size from one distribution are this far apart less than once in 10^8 times.
_SAMPLE, _LARGEST_DISTANCE = 8192, 0.05

_SAXPY = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
"""

# Each platform's compiler, and an architecture that all of its recent versions know.
_COMPILERS = {Platform.CUDA: ("nvrtc", "sm_80"), Platform.ROCM: ("hiprtc", "gfx90a")}


class WrongResultError(Exception):
    """The library succeeded, and its answer is not the reference's."""


class Operation(NamedTuple):
    library: str
    title: str
    work: Callable[[], str]


def _numbers(count: int) -> "array[float]":
    generator = random.Random(count)
    return array("f", [generator.uniform(-1, 1) for _ in range(count)])


def _compare(got: Sequence[float], expected: Sequence[float]) -> str:
    errors = [abs(a - b) for a, b in zip(got, expected, strict=True)]
    for at, error in enumerate(errors):
        if not error <= _TOLERANCE:  # So that NaN fails.
            raise WrongResultError(f"number {at} is {got[at]:g}, and should be {expected[at]:g}")
    return f"within {max(errors):.1g} of the reference"


def _matmul(plugin: Any) -> str:
    operands = _numbers(8 * 16), _numbers(16 * 12), 8, 12, 16
    return _compare(plugin.matmul(*operands), host.HostBlas().matmul(*operands))


def _convolve(plugin: Any) -> str:
    operands = _numbers(2 * 3 * 7 * 9), _numbers(4 * 3 * 3 * 2), (2, 3, 7, 9), (4, 3, 3, 2)
    return _compare(plugin.convolve(*operands), host.HostDnn().convolve(*operands))


def _transform(plugin: Any) -> str:
    signal = _numbers(2 * 48)
    return _compare(plugin.transform(signal), host.HostFft().transform(signal))


def _uniform(draw: Callable[[int, int], Sequence[float]]) -> str:
    """Generators differ in their numbers, so it is the distributions that are compared."""
    drawn, reference = sorted(draw(_SAMPLE, 42)), sorted(host.HostRng().uniform(_SAMPLE, 42))
    distance = max(abs(bisect.bisect(reference, x) - at) for at, x in enumerate(drawn)) / _SAMPLE
    if distance > _LARGEST_DISTANCE or not all(0 <= x <= 1 for x in drawn):
        raise WrongResultError(f"its numbers are not uniform: their distance is {distance:.2f}")
    return f"distributed within {distance:.3f} of the reference"


def _compile(platform: Platform, architecture: str) -> str:
    image = device_class(platform).compile(_SAXPY, architecture, ())
    if not (image.startswith(b"\x7fELF") and b"saxpy" in image):
        raise WrongResultError("its output is no ELF file with the kernel in it")
    return f"{len(image)} bytes for {architecture}"


def _launch(platform: Platform) -> str:
    x, y = _numbers(100), _numbers(101)[:100]
    expected = [2 * a + b for a, b in zip(x, y, strict=True)]
    kernel = Kernel.compile(platform, _SAXPY, "saxpy", arity=4)
    kernel.launch(2, 64, ctypes.c_float(2), x, y, ctypes.c_int(len(x)))
    return _compare(y, expected)


_BY_KIND: dict[PluginKind, tuple[str, Callable[[Any], str]]] = {
    PluginKind.BLAS: ("matrix product", _matmul),
    PluginKind.DNN: ("convolution", _convolve),
    PluginKind.FFT: ("transform", _transform),
    PluginKind.RNG: ("uniform numbers", lambda plugin: _uniform(plugin.uniform)),
}


def _with_plugin(plugin: BuiltIn) -> str:
    return _BY_KIND[plugin.kind][1](plugin.create())


def _operations() -> Iterator[Operation]:
    for platform, (compiler, architecture) in _COMPILERS.items():
        yield Operation(compiler, "compile", functools.partial(_compile, platform, architecture))
        yield Operation(compiler, "launch", functools.partial(_launch, platform))
    yield Operation("curand", "host generator", functools.partial(_uniform, uniform_on_host))
    for plugin in BUILT_IN:
        if plugin.platform is not Platform.HOST:
            work = functools.partial(_with_plugin, plugin)
            yield Operation(plugin.name, _BY_KIND[plugin.kind][0], work)


OPERATIONS = tuple(_operations())
