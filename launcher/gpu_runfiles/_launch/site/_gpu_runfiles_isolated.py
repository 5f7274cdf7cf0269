"""Stands in for sitecustomize under -E, -I or -S, and then runs what Python was asked to.

_launch/python_options.py writes the command line. It has "-c", "-m" or "" for a script, and then
what followed that.
"""

import marshal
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
        _replace_first_folder(os.getcwd())
        _run_module(arguments[0], changes_argv=True)
    elif sys.argv[0] in ("", "-"):
        _run_input(names)
    else:
        _run_script(os.path.abspath(arguments[0]), names)


def _run_module(name: str, *, changes_argv: bool) -> None:
    """Calls what the interpreter itself does. No public function runs in the real `__main__`."""
    __import__("runpy")._run_module_as_main(name, changes_argv)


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
        names["__file__"] = "<stdin>"
        exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec"), names)


def _run_script(path: str, names: "dict[str, object]") -> None:
    if not os.path.exists(path):
        print(f"{sys.executable}: can't open file {path!r}: No such file", file=sys.stderr)
        sys.exit(2)
    if not path.endswith(".py") and __import__("pkgutil").get_importer(path):
        # It is a folder or a zip file.
        sys.path[:] = [path, *filter(None, sys.path)]
        _run_module("__main__", changes_argv=False)
        return
    _replace_first_folder(os.path.dirname(os.path.realpath(path)))
    names["__file__"] = path
    with open(path, "rb") as script:
        content = script.read()
    is_bytecode = path.endswith(".pyc")
    exec(marshal.loads(content[16:]) if is_bytecode else compile(content, path, "exec"), names)
