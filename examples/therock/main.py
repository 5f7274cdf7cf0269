"""Loads rocBLAS by its plain name, and says which copy it got."""

import ctypes

import gpu_runfiles

ctypes.CDLL("librocblas.so")
print(*gpu_runfiles.audit().vendored, sep="\n")
