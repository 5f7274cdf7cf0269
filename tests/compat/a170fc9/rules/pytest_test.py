import ctypes.util
import os

import probe
import pytest

import gpu_runfiles


def test_the_python_api():
    path = gpu_runfiles.find("nvrtc")
    assert gpu_runfiles.load("nvrtc").nvrtcVersion
    assert os.path.samefile(ctypes.util.find_library("nvrtc"), path)
    assert gpu_runfiles.audit().vendored == [path.resolve()]
    assert "CUDA_HOME" in gpu_runfiles.environ()
    with pytest.raises(gpu_runfiles.LibraryNotFoundError):
        gpu_runfiles.find("cublas")


def test_refusal_and_its_exception():
    assert "gpu_runfiles refused libcudart.so.13" in probe.refusal("libcudart.so.13")
    assert "refused" not in probe.refusal("libnccl.so.77")


def test_the_targets_env_wins():
    assert os.environ["CUDA_PATH"] == "mine"


@pytest.mark.gpu
def test_is_skipped_with_no_lease():
    raise AssertionError
