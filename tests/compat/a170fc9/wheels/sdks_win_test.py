import os

import probe

assert probe.cuda_version("libcudart.so") == 13000
assert probe.mapped("libcudart") == [
    os.path.realpath(os.environ["CUDA_HOME"] + "/lib/libcudart.so.13")
]
assert os.environ["CUDA_HOME"].endswith("cuda.linux-x86_64")
