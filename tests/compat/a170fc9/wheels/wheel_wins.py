import os

import probe

assert probe.cuda_version("libcudart.so.13") == probe.cuda_version("libcudart.so") == 13000
(library,) = probe.mapped("libcudart")
assert library.endswith("/site-packages/nvidia/cu13/lib/libcudart.so.13"), library
assert os.path.samefile(os.environ["CUDA_HOME"] + "/lib64/libcudart.so", library)
assert os.path.isfile(os.environ["CUDA_HOME"] + "/include/cuda_runtime.h")
