"""TensorFlow, whose stubs open each library by name once it has found a GPU."""

import ctypes
import os

import numpy as np
import report
import tensorflow as tf


class Status(ctypes.Structure):
    """Too large for registers, so that it is returned through memory as absl::Status is."""

    _fields_ = [("words", ctypes.c_size_t * 4)]


def opens_its_libraries():
    """Calls what TensorFlow calls once it has found a GPU."""
    library = ctypes.CDLL(os.path.join(tf.sysconfig.get_lib(), "libtensorflow_cc.so.2"))
    function = library["_ZN3tsl8internal9DsoLoader22TryDlopenCUDALibrariesEv"]
    function.restype = Status
    # A status with no message is its code times four, plus one.
    return function().words[0] == 1


def has_gpu():
    return bool(tf.config.list_physical_devices("GPU"))


def matmul():
    values = np.arange(64, dtype="float32").reshape(8, 8)
    with tf.device("GPU:0"):
        return np.allclose(tf.matmul(values, values).numpy(), values @ values, rtol=1e-2)


if __name__ == "__main__":
    report.main([opens_its_libraries], has_gpu, [matmul])
