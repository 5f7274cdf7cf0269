"""CuPy, which finds libraries and headers through cuda-pathfinder."""

import os

import cupy
import numpy as np
import report
from cuda import pathfinder
from cupy.cuda import compiler
from cupy_backends.cuda.libs import cusolver, nvrtc

SOURCE = """
#include <cuda_fp16.h>
extern "C" __global__ void twice(float *x) { x[threadIdx.x] = __half(x[threadIdx.x]) * __half(2); }
"""


def versions():
    return {
        "cudart": cupy.cuda.get_local_runtime_version(),
        "nvrtc": nvrtc.getVersion(),
        "cufft": cupy.cuda.cufft.getVersion(),
        "cusolver": cusolver._getVersion(),
    }


def headers():
    folder = pathfinder.find_nvidia_header_directory("cudart")
    return os.path.realpath(f"{folder}/cuda_fp16.h", strict=True)


def compiles():
    program = compiler._NVRTCProgram(SOURCE, "twice.cu", method="cubin")
    folder = pathfinder.find_nvidia_header_directory("cudart")
    cubin, _ = program.compile(("-arch=sm_90", f"-I{folder}"))
    return cubin.startswith(b"\x7fELF")


def has_gpu():
    try:
        return cupy.cuda.runtime.getDeviceCount() > 0
    except cupy.cuda.runtime.CUDARuntimeError:
        return False


def _agrees_with_numpy(name, *shapes):
    inputs = [np.random.default_rng(0).integers(-3, 4, shape).astype("float32") for shape in shapes]
    on_gpu = getattr(cupy, name)(*map(cupy.asarray, inputs)).get()
    return np.allclose(on_gpu, getattr(np, name)(*inputs), atol=1e-2)


def matmul():
    return _agrees_with_numpy("matmul", (64, 32), (32, 16))


def convolution():
    return _agrees_with_numpy("convolve", (4096,), (512,))


def kernel():
    values = cupy.arange(32, dtype="float32")
    cupy.RawKernel(SOURCE, "twice")((1,), (32,), (values,))
    return values.get().tolist() == list(range(0, 64, 2))


if __name__ == "__main__":
    report.main([versions, headers, compiles], has_gpu, [matmul, convolution, kernel])
