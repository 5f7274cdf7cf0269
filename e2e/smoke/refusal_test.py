"""With no SDK pinned, the loader refuses the host's. That takes every stage but an SDK's fetch."""

import ctypes
import sys

try:
    ctypes.CDLL("libcublas.so")
except OSError as error:
    sys.exit(0 if "gpu_runfiles refused" in str(error) else f"The loader is not at work: {error}")
sys.exit("The host's cuBLAS was loaded.")
