"""The main file of a `gpu_py_test` with `pytest = True`."""

import sys

sys.dont_write_bytecode = True

from gpu_runfiles._testing.pytest.main import run

if __name__ == "__main__":
    run(__file__, **%names%)
