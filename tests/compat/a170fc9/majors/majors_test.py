"""Each major keeps its soname, the newer has the plain name, and the first has the root."""

import os

import probe

versions = [probe.cuda_version(f"libcudart.so{ending}") for ending in (".12", ".13", "")]
assert versions == [12090, 13000, 13000], versions
assert len(probe.mapped("libcudart")) == 2
assert os.environ["CUDA_HOME"].endswith("cuda12.linux-x86_64"), os.environ["CUDA_HOME"]
