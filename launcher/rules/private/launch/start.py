"""The first module of the launcher's bundle, which is first on sys.path. Any Python 3 reads it."""

import sys

if sys.hexversion < 0x030A0000:
    sys.exit(
        "gpu_runfiles: the launcher needs Python 3.10 or later, and the toolchain's is "
        + sys.version.split()[0]
        + ". Register a newer Python toolchain."
    )


def launch() -> None:
    """Is for the stub."""
    _prepare(sys.executable)
    from gpu_runfiles._commands.launch import from_stub

    from_stub()


def launch_in_place(runfiles: str, plan: str, arguments: "list[str]") -> None:
    """Is for a Python target's entry."""
    import os

    python = sys.executable
    if sys.prefix != sys.base_prefix and os.path.islink(python):
        # In a virtual environment, that link leads to the interpreter among the runfiles.
        python = os.path.normpath(os.path.join(os.path.dirname(python), os.readlink(python)))
    _prepare(python)
    from gpu_runfiles._commands.launch import from_entry

    from_entry(runfiles, plan, arguments)


def _prepare(python: str) -> None:
    import gc

    gc.disable()  # The imports would set it off, and this process soon becomes the program.
    _use_bytecode(python.rpartition("/bin/")[0])


def _use_bytecode(prefix: str) -> None:
    """Python finds its standard library from its real path, and only the runfiles have bytecode."""
    import posix  # Before 3.11, `os` is itself a file of that library.

    for index, entry in enumerate(sys.path):
        in_runfiles = prefix + entry[len(sys.base_prefix) :]
        try:
            if posix.stat(in_runfiles + "/os.py")[:3] == posix.stat(entry + "/os.py")[:3]:
                sys.path[index] = in_runfiles
        except OSError:
            pass
