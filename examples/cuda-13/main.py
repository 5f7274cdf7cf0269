"""Loads cuDNN by its plain name, and says which copy it got."""

import ctypes

import gpu_runfiles

ctypes.CDLL("libcudnn.so")
print(*gpu_runfiles.audit().vendored, sep="\n")
