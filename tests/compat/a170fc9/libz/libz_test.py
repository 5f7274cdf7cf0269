"""Each SDK's libraries get that SDK's libz, and the program gets the host's."""

import subprocess
import sys

ASK = """
import ctypes, sys
function = getattr(ctypes.CDLL(sys.argv[1]), sys.argv[2])
function.restype = ctypes.c_char_p
print(function().decode())
"""


def ask(*arguments):
    # A process holds one libz, so each question gets its own.
    command = [sys.executable, "-I", "-S", "-c", ASK, *arguments]
    return subprocess.check_output(command, text=True).strip()


assert ask("librocblas.so", "owner_of_libz") == "amd"
assert ask("libcublas.so", "owner_of_libz") == "nvidia"
assert ask("libz.so.1", "zlibVersion").startswith("1.")
