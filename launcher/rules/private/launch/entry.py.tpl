"""The main file of a gpu_py_binary or gpu_py_test. It launches, and then runs the real one."""

import sys

_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
try:
    from gpu_runfiles._commands.entry import Entry
finally:
    sys.dont_write_bytecode = _setting

entry = Entry(__file__, %arguments%)
if __name__ == "__main__":
    entry.run()
