"""Gives a launched Python its `sys.executable`, its imports and its standard library's bytecode."""

import os
import sys

_PYTHON, _REAL_PYTHON = "_GPU_RUNFILES_PYTHON", "_GPU_RUNFILES_REAL_PYTHON"
_IMPORTS = "_GPU_RUNFILES_IMPORTS_"
# A variable holds 128 KiB, and a character takes up to four bytes.
_CHARACTERS_IN_A_VARIABLE = 30_000


def adopt(stub: str) -> None:
    """Nothing else sets `sys.executable`. A child of the stub is pinned in any environment."""
    os.environ[_PYTHON], os.environ[_REAL_PYTHON] = stub, sys.executable
    sys.executable = stub


def set_up() -> None:
    if "_GPU_RUNFILES_STANDARD_LIBRARY" in os.environ:
        _use_bytecode(os.environ["_GPU_RUNFILES_STANDARD_LIBRARY"])
    stub = ""
    # A tool that the stub has put in front of the interpreter may be a Python too.
    is_the_stubs = sys.executable == os.environ.get(_REAL_PYTHON)
    if is_the_stubs and os.environ.pop("_GPU_RUNFILES_THROUGH_STUB", ""):
        _restore_python_path()
        _add_imports()
        stub = os.environ.get(_PYTHON, "")
    if "_GPU_RUNFILES_INTERPRETERS" in os.environ and sys.executable != os.environ.get(_PYTHON):
        stub = __import__("_gpu_runfiles_mirror").stub_for(sys.executable)
    if stub:
        adopt(stub)


def variables_for_imports(runfiles: str, folders: "list[str]") -> "dict[str, str]":
    """Takes folders under `runfiles`. Unlike PYTHONPATH, no parent replaces these variables."""
    text = "\n".join([runfiles, *folders])
    starts = range(0, len(text), _CHARACTERS_IN_A_VARIABLE)
    return {
        f"{_IMPORTS}{number}": text[start : start + _CHARACTERS_IN_A_VARIABLE]
        for number, start in enumerate(starts)
    }


def _add_imports() -> None:
    parts: list[str] = []
    while f"{_IMPORTS}{len(parts)}" in os.environ:
        parts.append(os.environ[f"{_IMPORTS}{len(parts)}"])
    runfiles, *folders = "".join(parts).split("\n")
    known = set(sys.path)
    paths = [os.path.normpath(os.path.join(runfiles, folder)) for folder in folders]
    # The target's `deps` come before whatever is installed in the interpreter.
    given = os.environ.get("PYTHONPATH", "").split(":")
    installed = [each for each in sys.path if each.endswith("-packages") and each not in given]
    place = sys.path.index(installed[0]) if installed else len(sys.path)
    sys.path[place:place] = [path for path in paths if path not in known]


def _restore_python_path() -> None:
    """The stub has put this folder before whatever the parent gave."""
    first, _, given = os.environ.get("PYTHONPATH", "").partition(":")
    if first != os.environ["_GPU_RUNFILES_SITE"]:
        return
    os.environ["PYTHONPATH"] = given
    if not given:
        del os.environ["PYTHONPATH"]


def _use_bytecode(in_runfiles: str) -> None:
    """Takes the standard library from where its bytecode is, if this Python is the program's."""
    own = os.path.dirname(os.__file__)
    try:
        if os.path.samefile(f"{in_runfiles}/os.py", os.__file__):
            sys.path[sys.path.index(own)] = in_runfiles
    except (OSError, ValueError):
        pass
