import ctypes
import os

import probe

assert ctypes.CDLL("libcufft.so").built_here() == 7
assert probe.cuda_version("libcudart.so") == 13000
assert "/site-packages/" in probe.mapped("libcudart")[0]
assert os.path.isfile(os.environ["CUDA_HOME"] + "/include/cuda_runtime.h")
