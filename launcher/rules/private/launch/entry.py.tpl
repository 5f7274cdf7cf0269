"""Starts the real main file of a gpu_py_binary or gpu_py_test, or stops if it has no launcher."""

import sys

_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
from gpu_runfiles._commands.entry import enter

sys.dont_write_bytecode = _setting
enter(__file__, **%arguments%)
