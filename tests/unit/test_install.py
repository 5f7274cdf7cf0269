"""The package installs outside the checkout, loader included, and runs real NVRTC."""

import shutil
import sys
from pathlib import Path

import pytest

from support.commands import run
from support.probe import launcher

PROGRAM = """
import ctypes, gpu_runfiles
nvrtc = ctypes.CDLL("libnvrtc.so")
program, size = ctypes.c_void_p(), ctypes.c_size_t()
source = b'extern "C" __global__ void twice(float *x) { *x *= 2; }'
assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"twice.cu", 0, None, None) == 0
assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0
assert nvrtc.nvrtcGetPTXSize(program, ctypes.byref(size)) == 0
ptx = ctypes.create_string_buffer(size.value)
assert nvrtc.nvrtcGetPTX(program, ptx) == 0
assert b".entry twice" in ptx.value
found = gpu_runfiles.audit()
assert not found.leaks, found
print(gpu_runfiles.__file__, *found.vendored, sep="\\n")
"""


@pytest.fixture(scope="module")
def sdk(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("nvrtc")
    run([sys.executable, "-m", "pip", "install", "--target", folder, "nvidia-cuda-nvrtc==13.0.88"])
    return folder / "nvidia/cu13"


@pytest.fixture
def python_from_git(checkout, tmp_path) -> Path:
    clone, python = shutil.copytree(checkout, tmp_path / "clone"), tmp_path / "venv/bin/python"
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
        run(["git", *identity, *step], cwd=clone)
    run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"])
    # These would give the loader a dependency, and ld.so would then skip it.
    flags = dict.fromkeys(["CFLAGS", "LDFLAGS"], "-fsanitize=address --coverage")
    pip = [sys.executable, "-m", "pip", "--python", python]
    run([*pip, "install", f"git+{clone.as_uri()}"], env=flags)
    shutil.rmtree(clone)
    return python


@pytest.mark.parametrize("installation", ["python", "python_from_git"])
def test_an_installation_runs_nvrtc(request, sdk, tmp_path, installation):
    python = request.getfixturevalue(installation)
    command = [*launcher(python.with_name("gpu-runfiles"), sdk), python, "-c", PROGRAM]
    package, *mapped = map(Path, run(command, cwd=tmp_path).stdout.splitlines())
    assert package.is_relative_to(python.parents[1])
    assert mapped == [sdk / "lib/libnvrtc-builtins.so.13.0", sdk / "lib/libnvrtc.so.13"]


def test_the_wheel_is_for_any_python_on_one_platform(wheel):
    assert "-py3-none-manylinux2014_" in wheel.name
