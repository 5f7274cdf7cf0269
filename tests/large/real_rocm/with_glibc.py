"""unshare -rm python with_glibc.py FOLDER COMMAND...: runs a command on the glibc in FOLDER.

Starting the command through another ld.so would not do, since the programs that it starts in turn
would be back on the host's.
"""

import ctypes
import os
import sys
from pathlib import Path

MS_BIND = 4096


def main(folder: str, *command: str) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    # mount(8) can't be used: no program starts while ld.so and libc.so.6 are of different releases.
    for library in Path(folder).glob("*.so.*"):
        hosts = Path("/lib/x86_64-linux-gnu", library.name)
        if hosts.exists() and libc.mount(bytes(library), bytes(hosts), None, MS_BIND, None):
            sys.exit(f"Can't mount over {hosts}: {os.strerror(ctypes.get_errno())}")
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
