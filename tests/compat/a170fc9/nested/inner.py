import os

import probe

print(probe.cuda_version("libcudart.so"), os.environ["CUDA_HOME"].rpartition("cuda")[2])
