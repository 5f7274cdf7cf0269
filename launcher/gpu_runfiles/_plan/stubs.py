"""Writes a Bazel target's copies of the stub, one for each role of `_commands/launch.py`."""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from gpu_runfiles._formats import stub

_START = "import sys; sys.path.insert(0, sys.argv.pop(1)); import start; start.launch()"


def write(
    outputs: Mapping[str, str],
    pin: str,
    *,
    blank: str,
    runfiles: Mapping[str, str],
    launcher: str,
    python: str,
) -> str:
    """Returns the runfile that is `sys.executable`, or "" if the target is no Python target.

    `outputs` and `runfiles` have the path and the runfile of each output of the plan's action.
    `python` runs the launcher. It is a runfile, or the absolute path of a host's interpreter.
    """

    def write_one(path: Path, role: str, runfile: str) -> None:
        settings = [
            ("anchor", runfiles["stub"]),
            ("folder", posixpath.dirname(runfile)),
            *([("is_sys_executable", "")] if role == "child" else []),
            ("word" if posixpath.isabs(python) else "runfile", python),
            *stub.words("-I", "-S", "-X", "utf8", "-c", _START),
            ("runfile", launcher),
            *(("word", role), ("runfiles", ""), ("word", runfiles["plan"]), ("handover", "")),
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(stub.configured(Path(blank).read_bytes(), settings))
        path.chmod(0o755)

    write_one(Path(outputs["stub"]), "program", runfiles["stub"])
    if "interpreter" not in outputs:
        return ""
    write_one(Path(outputs["interpreter"]), "interpreter", runfiles["interpreter"])
    # A path that ends with the build keeps a job's later children from getting another SDK.
    folder = f"{runfiles['children']}/{pin}"
    # Programs put this folder on PATH, and then run scripts that ask for either name.
    for name in ("python", "python3"):
        write_one(Path(outputs["children"], pin, name), "child", f"{folder}/{name}")
    return f"{folder}/python"
