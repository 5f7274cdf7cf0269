"""Starts a Python target's interpreter, with its `deps`, in the program's place."""

import os
import sys

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.plan import Interpreter
from gpu_runfiles._formats.variables import REAL_PYTHON
from gpu_runfiles._launch.locating import Runfiles

#: The process that has this number takes the stub for its `sys.executable`, in `site`.
_PROCESS = "_GPU_RUNFILES_PYTHON_PID"


def prepare(environment: dict[str, str], interpreter: Interpreter, files: Runfiles) -> str:
    """Returns the real interpreter."""
    runfiles = files.directory()
    python = os.path.join(runfiles, interpreter["in_venv"])
    if not (os.path.isfile(python) and os.path.samefile(python, sys.executable)):
        # There is no virtual environment, or the bootstrap would make one in a temporary folder.
        python = sys.executable
        folders = [os.path.join(runfiles, each) for each in interpreter["imports"]]
        if [each for each in folders if ":" in each]:
            raise UserError(f"PYTHONPATH can't hold {runfiles}, which has a colon. Move it.")
        site, *inherited = environment["PYTHONPATH"].split(":")
        environment["PYTHONPATH"] = ":".join(dict.fromkeys([site, *folders, *inherited]))
    environment[REAL_PYTHON] = python
    environment[_PROCESS] = str(os.getpid())
    return python
