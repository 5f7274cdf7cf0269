"""`gpu-runfiles run` on the wheels of a Python environment."""

import os
import sys
from pathlib import Path

import pytest

from support.commands import refusal, run
from support.libraries import build_library, write_files
from support.probe import environment_of, launcher, report


def install(site: Path, name: str, *files: str) -> Path:
    """Stands for `pip install`. Each file says which wheel it is from."""
    for file in files:
        if ".so" in file:
            build_library(site / file, name)
        else:
            write_files(site, {file: name})
    info = f"{name}-1.0.dist-info"
    record = "".join(f"{file},,\n" for file in (*files, f"{info}/METADATA"))
    return write_files(site, {f"{info}/METADATA": "", f"{info}/RECORD": record})


def test_with_no_sdk_it_takes_its_own_environments_real_wheels(wheel, tmp_path):
    run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"])
    python = tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install"]
    run([*pip, wheel])
    start = [python.with_name("gpu-runfiles"), "run", "--"]
    assert "install GPU wheels" in refusal([*start, "true"])

    run([*pip, "nvidia-cuda-runtime==13.0.96"])
    program = """if True:
        import ctypes.util, os, gpu_runfiles
        ctypes.CDLL("libcudart.so")
        print(*gpu_runfiles.audit().vendored, ctypes.util.find_library("cudart"))
        print(*sorted(os.listdir(os.environ["CUDA_HOME"])), gpu_runfiles.audit().leaks)
    """
    output = run([*start, python, "-c", program], env={"XDG_CACHE_HOME": tmp_path}).stdout
    (library,) = tmp_path.glob("venv/lib/*/site-packages/nvidia/cu13/lib/libcudart.so.13")
    assert output == f"{library} {library}\ninclude lib lib64 []\n"


def test_split_wheels_get_one_root(cli, tmp_path):
    runtime = ["nvidia/cuda_runtime/include/cuda.h", "nvidia/cuda_runtime/lib/libcudart.so.12"]
    compiler = ["nvidia/cuda_nvcc/bin/ptxas", "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc"]
    sites = install(tmp_path / "a", "runtime", *runtime), install(tmp_path / "b", "nvcc", *compiler)
    exports = environment_of(launcher(cli, *sites), env={"CUDNN_HOME": "/usr"})
    assert "CUDNN_HOME" not in exports
    root = Path(exports["CUDA_HOME"])
    assert exports["CUDA_ROOT"] == exports["CUDA_PATH"] == str(root)
    assert (root / "include/cuda.h").read_text() == "runtime"
    assert (root / "bin/ptxas").read_text() == "nvcc"
    assert (root / "nvvm/libdevice/libdevice.10.bc").read_text() == "nvcc"
    assert (root / "lib64/libcudart.so").resolve() == sites[0] / runtime[1]
    unwritable = {"XDG_CACHE_HOME": "/dev/null"}
    assert "Set XDG_CACHE_HOME" in refusal([*launcher(cli, *sites), "true"], env=unwritable)


@pytest.mark.parametrize("order", [1, -1])
def test_both_cuda_majors(cli, probe, tmp_path, order):
    old, new = tmp_path / "old", tmp_path / "new"
    install(old, "runtime_cu12", "nvidia/cuda_runtime/lib/libcudart.so.12")
    install(old, "curand_cu12", "nvidia/curand/lib/libcurand.so.10")
    install(old, "cudnn_cu12", "nvidia/cudnn/lib/libcudnn.so.9")
    install(old, "nvcc_cu12", "nvidia/cuda_nvcc/bin/ptxas")
    install(new, "runtime", "nvidia/cu13/lib/libcudart.so.13", "nvidia/cu13/include/cuda.h")
    install(new, "curand", "nvidia/cu13/lib/libcurand.so.10")
    install(new, "cudnn_cu13", "nvidia/cudnn/lib/libcudnn.so.9")
    expected = {
        "libcudart.so.12": "runtime_cu12",
        "libcudart.so.13": "runtime",
        "libcudart.so": "runtime",
        old / "nvidia/curand/lib/libcurand.so.10": "curand",
        "libcudnn.so.9": "cudnn_cu13",
    }
    start = launcher(cli, *[old, new][::order])
    assert report([*start, probe, *list(expected)[::order]]).answers[::order] == [
        *expected.values()
    ]
    assert sorted(os.listdir(environment_of(start)["CUDA_HOME"])) == ["include", "lib", "lib64"]


def test_amds_wheels_share_their_other_libraries_and_their_data(cli, probe, tmp_path):
    core = install(tmp_path / "core", "core", "_rocm_sdk_core/lib/libamdhip64.so.7")
    helper = build_library(core / "_rocm_sdk_core/lib/rocm_sysdeps/lib/libsysdep.so.1", "core")
    blas = install(tmp_path / "blas", "libraries")
    build_library(blas / "_rocm_sdk_libraries/lib/librocblas.so.5", "libraries", needs=[helper])
    data = "_rocm_sdk_libraries/lib/rocblas/library"
    device = install(tmp_path / "device", "device", f"{data}/TensileLibrary_lazy_gfx942.dat")
    start = launcher(cli, core, blas, device)
    assert report([*start, probe, "librocblas.so"]).answers == ["libraries"]
    exports = environment_of(start)
    assert exports["ROCM_PATH"] == str(core / "_rocm_sdk_core")
    assert exports["ROCBLAS_TENSILE_LIBPATH"] == str(device / data)


def test_a_framework_that_bundles_rocm_reads_its_own_data(cli, tmp_path):
    data = "torch/lib/rocblas/library"
    install(tmp_path, "torch", "torch/lib/librocblas.so", f"{data}/TensileLibrary_lazy_gfx942.dat")
    hosts = {"ROCM_PATH": "/opt/rocm", "ROCBLAS_TENSILE_LIBPATH": "/opt/rocm/lib/rocblas/library"}
    exports = environment_of(launcher(cli, tmp_path), env=hosts)
    assert exports["ROCBLAS_TENSILE_LIBPATH"] == str(tmp_path / data)
    assert "ROCM_PATH" not in exports


def test_find_library_agrees_with_the_loader_and_hides_no_sitecustomize(cli, python, tmp_path):
    library = build_library(tmp_path / "sdk/lib/libcublas.so.12", "pinned")
    build_library(tmp_path / "host/libcufft.so", "host", soname="libcufft.so.11")
    write_files(tmp_path, {"mine/sitecustomize.py": "mine = True"})
    env = {"PYTHONPATH": tmp_path / "mine", "LIBRARY_PATH": tmp_path / "host"}
    program = """if True:
        import sys, sitecustomize
        assert sitecustomize.mine and "ctypes" not in sys.modules
        from ctypes.util import find_library
        print(*map(find_library, ["cublas", "cufft", "m", "no-such-library"]))
        assert "cublas" not in open("/proc/self/maps").read()
    """
    assert "libcufft.so.11" in run([python, "-c", program], env=env).stdout
    launched = run([*launcher(cli, tmp_path / "sdk"), python, "-c", program], env=env)
    assert (launched.stdout, launched.stderr) == (f"{library} None libm.so.6 None\n", "")
    allowed = launcher(cli, tmp_path / "sdk", allow_host=["libcufft*"])
    assert "libcufft.so.11" in run([*allowed, python, "-c", program], env=env).stdout


def test_an_old_kind_of_import_hook_is_passed_over(cli, python, tmp_path):
    library = build_library(tmp_path / "lib/libcublas.so.12", "pinned")
    code = """if True:
        import sys
        sys.meta_path.insert(1, type("Finder", (), {"find_module": lambda *_: None})())
        import ctypes.util
        print(ctypes.util.find_library("cublas"))"""
    assert run([*launcher(cli, tmp_path), python, "-c", code]).stdout == f"{library}\n"


def test_an_unknown_command_is_refused(cli, tmp_path):
    build_library(tmp_path / "lib/libcudart.so.13", "pinned")
    message = refusal([*launcher(cli, tmp_path), "true"], env={"GPU_RUNFILES_COMMAND": "docter"})
    assert "GPU_RUNFILES_COMMAND is 'docter'" in message
