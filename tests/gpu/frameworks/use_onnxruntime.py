"""ONNX Runtime's CUDA provider, which links its libraries and has no RUNPATH to them."""

import contextlib
import ctypes
import io
from pathlib import Path

import numpy as np
import onnxruntime
import report
from onnxruntime import datasets

PROVIDER = "CUDAExecutionProvider"


def _session():
    return onnxruntime.InferenceSession(datasets.get_example("sigmoid.onnx"), providers=[PROVIDER])


def provider_is_mapped():
    # With no GPU it says so, and goes on with the CPU.
    with contextlib.redirect_stdout(io.StringIO()):
        _session()
    return "libonnxruntime_providers_cuda.so" in Path("/proc/self/maps").read_text()


def cudnn():
    return ctypes.CDLL("libcudnn.so.9").cudnnGetVersion()


def has_gpu():
    return PROVIDER in _session().get_providers()


def sigmoid():
    values = np.random.default_rng(0).random((3, 4, 5), dtype="float32")
    (result,) = _session().run(None, {"x": values})
    return np.allclose(result, 1 / (1 + np.exp(-values)), atol=1e-5)


if __name__ == "__main__":
    report.main([provider_is_mapped, cudnn], has_gpu, [sigmoid])
