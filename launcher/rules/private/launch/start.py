"""The first module of the launcher's bundle, which is first on sys.path. Any Python 3 reads it."""

import sys

if sys.hexversion < 0x030A0000:
    sys.exit(
        "gpu_runfiles: the launcher needs Python 3.10 or later, and the toolchain's is "
        + sys.version.split()[0]
        + ". Register a newer Python toolchain."
    )


def _use_bytecode() -> None:
    """Python finds its standard library from its real path, and only the runfiles have bytecode."""
    import posix  # Before 3.11, `os` is itself a file of that library.

    prefix = sys.executable.rpartition("/bin/")[0]
    for index, entry in enumerate(sys.path):
        in_runfiles = prefix + entry[len(sys.base_prefix) :]
        try:
            if posix.stat(in_runfiles + "/os.py")[:3] == posix.stat(entry + "/os.py")[:3]:
                sys.path[index] = in_runfiles
        except OSError:
            pass


def launch() -> None:
    import gc

    gc.disable()  # The imports would set it off, and this process soon becomes the program.
    _use_bytecode()
    from gpu_runfiles._commands.launch import main

    main()


def run_script() -> None:
    """Runs the script in sys.argv[1] as `python SCRIPT` does, but on the runfiles' bytecode."""
    _use_bytecode()
    import os

    del sys.path[0], sys.argv[0]
    if sys.path[0] == "":
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    with open(sys.argv[0], "rb") as script:
        code = compile(script.read(), sys.argv[0], "exec", dont_inherit=True)
    del sys.modules[__name__]
    names = vars(sys.modules["__main__"])
    names["__file__"] = sys.argv[0]
    exec(code, names)
