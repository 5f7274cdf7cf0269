"""Importing the package, and calling through a stub."""

from pathlib import Path

from benchmarks.measure import bare_start, compare, install_package
from support.commands import run
from support.libraries import build_library

IMPORT = "import time; t = time.perf_counter(); import gpu_runfiles; print(time.perf_counter() - t)"

# The function does nothing, so that the whole time is the cost of the call.
CALLS = """
import ctypes, sys, timeit, gpu_runfiles
gpu_runfiles.register_rpath(sys.argv[1])
stub, direct = gpu_runfiles.stub("cufft"), ctypes.CDLL(gpu_runfiles.find("cufft"))
direct.cufftDestroy.argtypes = [ctypes.c_int]
assert stub.cufftDestroy(1) == 0
print(min(timeit.repeat(f"{sys.argv[2]}.cufftDestroy(1)", number=20000, globals=globals())))
"""
CUFFT = (
    "int cufftDestroy(int p) { return 0; } int cufftGetVersion(int *v) { *v = 12000; return 0; }"
)


def main(scratch: Path) -> None:
    python = install_package(scratch) / "python"
    compare(
        "import gpu_runfiles, against a bare interpreter start",
        lambda: float(run([python, "-I", "-c", IMPORT]).stdout),
        bare_start,
        rounds=31,
    )
    build_library(scratch / "libcufft.so", "", code=CUFFT)
    compare(
        "A call through a stub, against a direct one",
        lambda: float(run([python, "-I", "-c", CALLS, scratch, "stub"]).stdout),
        lambda: float(run([python, "-I", "-c", CALLS, scratch, "direct"]).stdout),
        rounds=21,
    )
