"""Where the Python program of a `gpu_py_binary` or `gpu_py_test` starts.

Bazel needs that program as a target of its own, and other rules make zip files and images of it.
All of those start here, so none can run with no launcher.
"""

import os
import sys

from gpu_runfiles._formats.variables import PYTHON, REAL_PYTHON, TARGET


def enter(
    path: str, entry: str, label: str, runner: str, files: "tuple[str, ...]" = (), module: str = ""
) -> None:
    """`path` is that of the runfile `entry`. With no `label`, the system has no launcher."""
    if label and os.environ.get(TARGET) != label:
        print(
            f"gpu_runfiles: {label} was started with no launcher, and would run on the host's CUDA"
            " or ROCm. Run that target itself. To ship it, use gpu_release.",
            file=sys.stderr,
        )
        sys.exit(127)
    if label and sys.executable != os.environ[PYTHON]:
        os.environ[REAL_PYTHON], sys.executable = sys.executable, os.environ[PYTHON]
    runfiles = os.path.abspath(path)
    for _ in entry.split("/"):
        runfiles = os.path.dirname(runfiles)
    main = os.path.join(runfiles, *files[0].split("/")) if files and runner == "python" else ""
    _replace_first_folder(path, main)
    if runner == "pytest":
        sys.dont_write_bytecode = True
        from gpu_runfiles._testing.pytest.main import run

        run(runfiles, files)
    elif module:
        import runpy

        runpy.run_module(module, run_name="__main__", alter_sys=True)
    else:
        _run_file(main)


def _replace_first_folder(entry: str, main: str) -> None:
    """Python or the bootstrap may have put the entry's folder first on the path."""
    for spelling in (os.path.abspath, os.path.realpath):
        if sys.path[:1] == [os.path.dirname(spelling(entry))] and _gets_its_folder():
            sys.path[:1] = [os.path.dirname(spelling(main))] if main else []
            return


def _gets_its_folder() -> bool:
    return not (getattr(sys.flags, "safe_path", False) or sys.flags.isolated)


def _run_file(path: str) -> None:
    """Unlike runpy, this imports nothing, and leaves the module in place for threads and atexit."""
    if os.path.exists(path):
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec", dont_inherit=True)
    else:  # rules_python can put bytecode in a source's place.
        import marshal

        path += "c"
        with open(path, "rb") as file:
            code = marshal.loads(file.read()[16:])
    module = type(sys)("__main__")
    module.__file__ = sys.argv[0] = path
    sys.modules["__main__"] = module
    exec(code, vars(module))
