"""Makes `ctypes.util.find_library` agree with the loader.

That function reads ld.so's cache by itself, so it would name the host's GPU libraries and miss the
pinned ones. The launcher puts this folder on PYTHONPATH, and any Python 3 may then import it.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


#: loader/audit.c starts a refusal with this, and then names the library.
REFUSED = "/gpu_runfiles refused "


def ask_loader(file_name: str) -> "tuple[str, str]":
    """Returns a library's pinned path, and why it is refused. At least one of them is empty."""
    import ctypes

    # loader/audit.c answers this in the error, and loads nothing.
    reply = ""
    try:
        ctypes.CDLL(f"/gpu_runfiles where/{file_name}")
    except OSError as error:
        reply = str(error)
    found = reply.partition("/gpu_runfiles found/")[2].rpartition("/ends")[0]
    return found, reply.partition(f"{REFUSED}{file_name}: ")[2].partition(": cannot open")[0]


def _patch(module: "Any") -> None:
    original = module.find_library

    def find_library(name: str) -> "Any":
        pinned, refusal = ask_loader(f"lib{name}.so")
        return None if refusal else pinned or original(name)

    module.find_library = find_library


class _PatchOnImport:
    """Importing ctypes.util here would cost every program several milliseconds."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != "ctypes.util":
            return None
        for finder in sys.meta_path:
            is_able = finder is not self and hasattr(finder, "find_spec")
            spec = is_able and finder.find_spec(name, path, target)
            if spec:
                self._loader: Any = spec.loader
                spec.loader = self  # type: ignore[assignment]
                return spec
        return None

    def create_module(self, spec: "Any") -> "Any":
        return self._loader.create_module(spec)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _patch(module)


def _use_bytecode(in_runfiles: str) -> None:
    """Takes the standard library from where its bytecode is, if this Python is the program's."""
    own = os.path.dirname(os.__file__)
    try:
        if os.path.samefile(f"{in_runfiles}/os.py", os.__file__):
            sys.path[sys.path.index(own)] = in_runfiles
    except (OSError, ValueError):
        pass


def _give_way() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    # As interpreter.pth does where there is a virtual environment.
    if os.environ.pop("_GPU_RUNFILES_PYTHON_PID", "") == str(os.getpid()):
        sys.executable = os.environ["_GPU_RUNFILES_PYTHON"]
    if "_GPU_RUNFILES_STANDARD_LIBRARY" in os.environ:
        _use_bytecode(os.environ["_GPU_RUNFILES_STANDARD_LIBRARY"])
    if "ctypes.util" in sys.modules:
        _patch(sys.modules["ctypes.util"])
    else:
        sys.meta_path.insert(0, _PatchOnImport())
    _give_way()
