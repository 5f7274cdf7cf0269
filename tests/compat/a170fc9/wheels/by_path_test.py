"""A copy in `data` that is opened by its path is the one that loads."""

import sys

import probe

(path,) = (each for each in sys.argv if each.endswith("/lib/libcudart.so.13"))
assert probe.cuda_version(path) == 13000
(library,) = probe.mapped("libcudart")
assert library.endswith("cuda.linux-x86_64/lib/libcudart.so.13"), library
