"""Launches a kernel that was compiled ahead of time."""

import ctypes
import os
from array import array

import gpu_runfiles

x, y = array("f", [1, 2, 3, 4]), array("f", [10, 20, 30, 40])
try:
    saxpy = gpu_runfiles.Kernel("rocm", os.environ["KERNEL"], "saxpy", arity=4)
except gpu_runfiles.NoDeviceError as error:
    print("not launched:", error)
else:
    saxpy.launch(1, len(x), ctypes.c_float(2), x, y, ctypes.c_int(len(x)))
    print("2x + y =", *(f"{each:g}" for each in y))
