"""The first module of the launcher's bundle. Any Python 3 can read it."""

import sys

if sys.hexversion < 0x030A0000:
    sys.exit(
        "gpu_runfiles: the launcher needs Python 3.10 or later, and the toolchain's is "
        + sys.version.split()[0]
        + ". Register a newer Python toolchain."
    )

from gpu_runfiles._commands.launch import main

main()
