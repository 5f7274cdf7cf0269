"""A launched program in `data` keeps its SDK, and lends its libraries where there are no others."""

import os
import subprocess
import sys

import probe

inner, expected = sys.argv[1:]
assert subprocess.check_output([inner], text=True) == "12090 12.linux-x86_64\n"
assert probe.cuda_version("libcudart.so") == int(expected)
assert probe.cuda_version("libcudart.so.12") == 12090
assert "cuda12" not in os.environ.get("CUDA_HOME", "")
