"""Numba, which finds NVVM and libdevice through cuda-pathfinder."""

import math
import os

import numba
import numpy as np
import report
from numba import cuda
from numba.cuda import cuda_paths


def sine(values):
    values[cuda.grid(1)] = math.sin(values[cuda.grid(1)])


def ptx():
    text, _ = cuda.compile_ptx(sine, (numba.float32[::1],), cc=(9, 0))
    return ".target sm_90" in text and ".entry" in text


def libdevice():
    return os.path.realpath(cuda_paths.get_cuda_paths()["libdevice"].info, strict=True)


def kernel():
    values = cuda.to_device(np.arange(32, dtype="float32"))
    cuda.jit(sine)[1, 32](values)
    return np.allclose(values.copy_to_host(), np.sin(np.arange(32)), atol=1e-5)


if __name__ == "__main__":
    report.main([ptx, libdevice], cuda.is_available, [kernel])
