"""Where the program of a `gpu_py_binary` or `gpu_py_test` starts. Any Python 3 reads this file.

It is the target's main file, so no way of starting or packing the target gets past it.
"""

import os
import sys

from gpu_runfiles._formats.variables import ASKED, LAUNCHED, PYTHON, REAL_PYTHON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

# The launcher brings these itself, with bytecode.
_LAUNCHERS_MODULES = ("gpu_runfiles", "runfiles", "start")


class Entry:
    def __init__(
        self,
        path: str,
        entry: str,
        plan: str,
        launcher: str,
        runner: str,
        files: "tuple[str, ...]" = (),
        module: str = "",
    ) -> None:
        """`path` is that of the runfile `entry`. With no `plan`, the system has no launcher."""
        self._path, self._plan, self._launcher = path, plan, launcher
        self._runner, self._files, self._module = runner, files, module
        self._runfiles = _runfiles_directory(path, entry)

    def run(self) -> None:
        if self._plan and ASKED in os.environ:
            self._answer()
        if self._plan and os.environ.pop(LAUNCHED, None) != self._plan:
            self.launch(sys.argv[1:])
        main = self._locate(self._files[0]) if self._files and self._runner == "python" else ""
        spelling = _remove_first_folder(self._path)
        if self._plan:
            self._set_up_for_children()
        if spelling and main:
            sys.path.insert(0, os.path.dirname(spelling(main)))
        if self._runner == "pytest":
            sys.dont_write_bytecode = True
            from gpu_runfiles._testing.pytest.main import run

            run(self._runfiles, self._files)
        elif self._module:
            import runpy

            runpy.run_module(self._module, run_name="__main__", alter_sys=True)
        else:
            _run_file(main)

    def launch(self, arguments: "list[str]") -> None:
        """Starts this process's command again, in the program's environment. It doesn't return."""
        try:
            _import_launcher(self._locate(self._launcher)).launch_in_place(
                self._runfiles, self._plan, arguments
            )
        except SystemExit as ending:
            # While Python is starting, it would take the exception for a fatal error.
            if isinstance(ending.code, str):
                print(ending.code, file=sys.stderr)
            sys.stdout.flush()
            os._exit(127 if isinstance(ending.code, str) else ending.code or 0)

    def _locate(self, runfile: str) -> str:
        return os.path.join(self._runfiles, *runfile.split("/"))

    def _set_up_for_children(self) -> None:
        setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        from gpu_runfiles._launch.site import _gpu_runfiles_interpreter as interpreter

        if "_gpu_runfiles_find_library" not in sys.modules:  # As under `python -S`.
            from gpu_runfiles._launch.site import _gpu_runfiles_find_library

            _gpu_runfiles_find_library.install()
        sys.dont_write_bytecode = setting
        os.environ.update(self._imports())
        interpreter.adopt(os.environ[PYTHON])

    def _imports(self) -> "dict[str, str]":
        """Returns the variables with which a child imports from the same runfiles."""
        from gpu_runfiles._launch.site._gpu_runfiles_interpreter import variables_for_imports

        spellings = {
            self._runfiles,
            os.path.abspath(os.environ.get("RUNFILES_DIR", self._runfiles)),
        }
        tops = tuple(f"{each}/" for each in spellings)
        if sys.prefix != sys.base_prefix and sys.prefix.startswith(tops):
            return {}  # The virtual environment has them.
        paths = [f"{os.path.abspath(entry)}/" for entry in sys.path if entry]
        folders = [path[len(top) :] for path in paths for top in tops if path.startswith(top)]
        return variables_for_imports(self._runfiles, folders)

    def _answer(self) -> None:
        """_launch/interpreter.py has asked."""
        import marshal

        sys.dont_write_bytecode = True
        _remove_first_folder(self._path)
        answer = {REAL_PYTHON: sys.executable, **self._imports()}
        print(f"{ASKED}={marshal.dumps(answer, 2).hex()}")
        sys.exit(0)


def _runfiles_directory(path: str, entry: str) -> str:
    """pdb, and a bootstrap that reads a manifest, give the entry's real path."""
    above = os.path.abspath(path)
    for _ in entry.split("/"):
        above = os.path.dirname(above)
    manifest = os.environ.get("RUNFILES_MANIFEST_FILE", "")
    for folder in (above, os.environ.get("RUNFILES_DIR"), manifest[: -len("_manifest")]):
        # rules_python can put bytecode in a source's place.
        if folder and any(os.path.exists(os.path.join(folder, entry + end)) for end in ("", "c")):
            return os.path.abspath(folder)
    return above


def _import_launcher(bundle: str) -> "ModuleType":
    """Imports rules/private/launch/start.py, with none of the program's modules in its way."""
    if not os.path.exists(bundle):
        sys.exit(
            f"gpu_runfiles: the runfile {bundle} is missing, so the program was not started."
            " Build the target or unpack its release again, and keep all its runfiles."
        )
    extensions = [entry for entry in sys.path if entry.endswith("/lib-dynload")]
    sys.path[:] = [bundle, os.path.dirname(os.__file__), *extensions]
    for name in [name for name in sys.modules if name.partition(".")[0] in _LAUNCHERS_MODULES]:
        del sys.modules[name]
    return __import__("start")


def _remove_first_folder(entry: str) -> "Callable[[str], str] | None":
    """Python or the bootstrap may have put the entry's folder first on the path.

    Returns the function with which they spelled it.
    """
    if getattr(sys.flags, "safe_path", False) or sys.flags.isolated:
        return None
    for spelling in (os.path.abspath, os.path.realpath):
        if sys.path[:1] == [os.path.dirname(spelling(entry))]:
            del sys.path[0]
            return spelling
    return None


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
