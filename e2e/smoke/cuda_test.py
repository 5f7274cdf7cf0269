"""The pinned CUDA runtime answers, and a library that is not pinned is refused. It needs no GPU."""

import ctypes
import sys

import gpu_runfiles

version = ctypes.c_int()
ctypes.CDLL("libcudart.so").cudaRuntimeGetVersion(ctypes.byref(version))
mapped = gpu_runfiles.audit()
assert (version.value, len(mapped.vendored), mapped.leaks) == (13000, 1, []), (version, mapped)

try:
    ctypes.CDLL("libcublas.so")
except OSError as error:
    sys.exit(0 if "gpu_runfiles refused" in str(error) else f"The loader is not at work: {error}")
sys.exit("The host's cuBLAS was loaded.")
