"""The interpreter that runs this code."""

import os
import sys

from gpu_runfiles._formats.variables import PYTHON, REAL_PYTHON


def real() -> str:
    """In a launched program `sys.executable` is a stub, which would pin its child to that SDK."""
    is_stub = sys.executable == os.environ.get(PYTHON)
    return os.environ[REAL_PYTHON] if is_stub else sys.executable
