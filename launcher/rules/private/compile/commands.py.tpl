"""Writes a gpu_compile_commands target's entries into the workspace."""

import sys

sys.dont_write_bytecode = True
from gpu_runfiles._commands.compile_commands import main

main(%entries%)
