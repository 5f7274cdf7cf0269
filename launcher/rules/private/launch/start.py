"""The first module of the launcher's bundle, which is first on sys.path. Any Python 3 reads it."""

import sys

if sys.hexversion < 0x030A0000:
    sys.exit(
        "gpu_runfiles: the launcher needs Python 3.10 or later, and the toolchain's is "
        + sys.version.split()[0]
        + ". Register a newer Python toolchain."
    )

#: The bundle has this folder only if this very build of Python made it.
STANDARD_LIBRARY = "python-" + str(int.from_bytes(sys.version.encode(), "big") % (2**61 - 1))


def launch() -> None:
    import gc

    gc.disable()  # The imports would set it off, and this process soon becomes the program.
    sys.path.insert(1, sys.path[0] + "/" + STANDARD_LIBRARY)
    from gpu_runfiles._commands.launch import main

    main()


def run_script() -> None:
    """Runs the script in sys.argv[1] as `python SCRIPT` does, but on the bundle's bytecode."""
    import os

    bundle = sys.path.pop(0)
    del sys.argv[0]
    has_own_folder = sys.path[0] == ""
    if has_own_folder:
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    sys.path.insert(int(has_own_folder), bundle + "/" + STANDARD_LIBRARY)
    with open(sys.argv[0], "rb") as script:
        code = compile(script.read(), sys.argv[0], "exec", dont_inherit=True)
    del sys.modules[__name__]
    names = vars(sys.modules["__main__"])
    names["__file__"] = sys.argv[0]
    exec(code, names)
