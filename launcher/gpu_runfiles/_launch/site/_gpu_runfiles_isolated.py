"""Stands in for sitecustomize under -E, -I or -S, and then runs what Python was asked to.

_launch/python_options.py writes the command line. It has "-c", "-m" or "" for a script, and then
what followed that.
"""

import os
import sys


def run() -> None:
    __import__("_gpu_runfiles_interpreter").set_up()
    __import__("_gpu_runfiles_find_library").install()
    site = sys.path[0]
    sys.path[:] = [entry for entry in sys.path if entry != site]
    kind, *arguments = sys.argv[1:]
    names = vars(sys.modules["__main__"])
    if kind == "-c":
        sys.argv[1:] = arguments[1:]
        exec(compile(arguments[0], "<string>", "exec"), names)
        return
    sys.argv[:] = arguments or [""]
    if kind == "-m":
        import runpy

        _replace_first_folder(os.getcwd())
        names.update(runpy.run_module(arguments[0], run_name="__main__", alter_sys=True))
    elif sys.argv[0] in ("", "-"):
        _run_input(names)
    else:
        _run_script(arguments[0], names)


def _replace_first_folder(folder: str) -> None:
    """Where Python allows it, -c has put the working directory first on the path."""
    if sys.path[:1] == [""]:
        sys.path[0] = folder


def _run_input(names: "dict[str, object]") -> None:
    if sys.flags.interactive:
        return  # Python goes on to its prompt.
    if sys.stdin.isatty():
        import code

        code.interact(local=names, exitmsg="")
    else:
        exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec"), names)


def _run_script(path: str, names: "dict[str, object]") -> None:
    if not os.path.exists(path):
        print(f"{sys.executable}: can't open file {path!r}: No such file", file=sys.stderr)
        sys.exit(2)
    _replace_first_folder(os.path.dirname(os.path.realpath(path)))
    if path.endswith(".py") or not (os.path.isfile(path) or os.path.isdir(path)):
        names["__file__"] = os.path.abspath(path)
        with open(path, "rb") as script:
            source = script.read()
        exec(compile(source, os.path.abspath(path), "exec"), names)
    else:  # It may be a folder, a zip file or bytecode.
        import runpy

        names.update(runpy.run_path(path, run_name="__main__"))
