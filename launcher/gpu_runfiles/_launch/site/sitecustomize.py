"""Runs as Python starts. It launches a Python target early, and sets a launched Python up."""

import os
import sys

_FOLDER = "/gpu_runfiles/_launch/site"
_ENTRY = "_gpu_entry.py"
# No interface of rules_python's has this name. If it changes, the entry still launches, only later.
_BOOTSTRAP = "_stage2_bootstrap.py"


def _launch_early() -> None:
    """A debugger has not started yet, so it will start only once."""
    if "_GPU_RUNFILES_LAUNCHED" in os.environ or "_GPU_RUNFILES_ASKED" in os.environ:
        return
    words = getattr(sys, "orig_argv", [])
    script = next((word for word in words if word.endswith(".py")), "")
    folder, name = os.path.split(script)
    if name.endswith(_BOOTSTRAP):
        name = name[len("_") : -len(_BOOTSTRAP)] + _ENTRY
    path = os.path.join(folder, name)
    if not (name.endswith(_ENTRY) and os.path.isfile(path)):
        return
    entry = type(sys)("entry")
    entry.__file__ = path
    with open(path, "rb") as file:
        source = file.read()
    try:
        exec(source, vars(entry))
    except ImportError:  # A parent has offered this file, and the target's imports come later.
        return
    entry.entry.launch(words[words.index(script) + 1 :])


def _give_way() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    sys.path[:] = [entry for entry in sys.path if not entry.endswith(_FOLDER)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _launch_early()
    if "_GPU_RUNFILES_SITE" in os.environ:
        __import__("_gpu_runfiles_interpreter").set_up()
        __import__("_gpu_runfiles_find_library").install()
    _give_way()
