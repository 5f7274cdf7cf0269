"""Real profilers, debuggers and build tools of the host, inside and around a launched program."""

import json
import os
from pathlib import Path

import pytest

from support import wheel_repositories
from support.commands import run
from support.libraries import write_files
from support.probe import launcher
from toolbox import cache, conda, debian

CMAKE = """
cmake_minimum_required(VERSION 3.24)
project(hello CXX)
find_package(CUDAToolkit REQUIRED)
enable_language(CUDA)
add_executable(hello hello.cu)
set_target_properties(hello PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RUNTIME_LIBRARY Shared)
target_link_libraries(hello CUDA::cudart ${CMAKE_DL_LIBS})
"""
HELLO = """
#include <dlfcn.h>
#include <cstdio>
__global__ void nothing() {}
int main() {
  int version;
  cudaRuntimeGetVersion(&version);
  Dl_info found = {""};
  dladdr(dlsym(RTLD_DEFAULT, "cudaMalloc"), &found);
  std::printf("%d.%d %d %d %s", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, CUDART_VERSION, version,
              found.dli_fname);
}
"""
FINDS = """
from cuda import pathfinder
print(pathfinder.find_nvidia_header_directory("cudart"), pathfinder.find_bitcode_lib("device"))
print(pathfinder.find_nvidia_binary_utility("ptxas"))
"""


def sites(*requirements: str) -> list[Path]:
    return [each / "site-packages" for each in wheel_repositories.unpacked(*requirements).values()]


@pytest.fixture(scope="module")
def pinned(cli) -> list[object]:
    return launcher(cli, *sites("cuda-toolkit[cudart,cupti]==13.0.3"))


@pytest.fixture(scope="module")
def hosts_toolkit() -> Path:
    return conda.prefix_with("nvcc", "cuda-nvcc-impl=12.9")


def test_nsight_compute_answers_as_with_no_launcher(pinned):
    ncu = conda.prefix_with("nsight-compute", "nsight-compute=2026.1.0.9") / "bin/ncu"
    query = [ncu, "--query-metrics", "--chips", "gh100"]
    plain = run(query).stdout
    assert "dram__bytes" in plain
    assert run([*pinned, *query]).stdout == plain


def test_compute_sanitizer_does_as_with_no_launcher(pinned):
    """Like ncu, it runs no program on a machine with no driver."""
    tool = conda.prefix_with("sanitizer", "cuda-sanitizer-api=13.2.23") / "bin/compute-sanitizer"
    plain, launched = (run([*each, tool, "/bin/echo", "ran"], fails=None) for each in ([], pinned))
    assert "COMPUTE-SANITIZER" in plain.stdout
    assert (launched.returncode, launched.stdout) == (plain.returncode, plain.stdout)


def test_a_program_runs_inside_and_around_cuda_gdb(pinned, probe):
    gdb = conda.prefix_with("cuda-gdb", "cuda-gdb=13.2.20") / "bin/cuda-gdb"
    tool = [gdb, "-batch", "-ex", "run", "--args"]
    for before in ([*pinned, *tool], [*tool, "/usr/bin/env", *pinned]):
        result = run([*before, probe, "libcupti.so.13"], fails=None)
        assert "site-packages/nvidia/cu13/lib/libcupti.so.13" in result.stdout, result
        assert "refused" not in result.stdout + result.stderr


@pytest.mark.skipif(not debian.is_this_system(), reason="takes nsys from Debian")
def test_nsight_systems_writes_its_report(pinned, probe, tmp_path):
    folder = debian.unpacked("nsight-systems-target", "trixie non-free")
    nsys = next(each for each in folder.glob("**/target-*/nsys") if each.is_file())
    for name in ("inside", "around"):
        tool = [nsys, "profile", "--trace=cuda,osrt", "--sample=none", "--output", tmp_path / name]
        before = [*pinned, *tool] if name == "inside" else [*tool, *pinned]
        result = run([*before, probe, "libcudart.so.13"], env={"TMPDIR": tmp_path}, timeout=40)
        assert "site-packages/nvidia/cu13/lib/libcudart.so.13" in result.stdout
        assert "refused" not in result.stdout + result.stderr
        assert list(tmp_path.glob(f"{name}.*"))


def test_the_hosts_real_rocm_smi_loads(pinned, probe):
    lib = conda.prefix_with("rocm-smi", "rocm-smi=7.0.2") / "lib"
    said = run([*pinned, probe, "librocm_smi64.so"], env={"LD_LIBRARY_PATH": lib}).stdout
    assert f"mapped {lib}/librocm_smi64.so" in said


@pytest.mark.parametrize("release", ["13.0", "13.5"])
def test_cmake_builds_with_the_pinned_toolkit(cli, hosts_toolkit, tmp_path, release):
    wheels = sites(f"cuda-toolkit[nvcc,crt,nvvm,cudart,cccl]=={release}.*")
    cmake = conda.prefix_with("cmake", "cmake=4") / "bin/cmake"
    write_files(tmp_path, {"CMakeLists.txt": CMAKE, "hello.cu": HELLO})
    env = {"PATH": f"{os.environ['PATH']}:{hosts_toolkit}/bin", "CUDAToolkit_ROOT": hosts_toolkit}

    def launched(*command):
        return run([*launcher(cli, *wheels), *command], cwd=tmp_path, env=env).stdout

    launched(cmake, "-B", "build", "-DCMAKE_CUDA_ARCHITECTURES=90")
    launched(cmake, "--build", "build")
    *versions, library = launched("build/hello").split()
    number = str(13000 + 10 * int(release[3:]))
    assert versions == [release, number, number]
    assert [site for site in wheels if Path(library).resolve().is_relative_to(site)]
    read = next(tmp_path.glob("build/**/hello.cu.o.d")).read_text()
    assert not [each for each in ("/usr/local/cuda", str(hosts_toolkit)) if each in read]
    for compiler in ("nvcc", '"$CUDACXX"'):
        script = f"{compiler} -rdc=true hello.cu -ldl -o direct && ./direct"
        assert launched("sh", "-c", script).split()[:3] == versions


def test_pathfinder_passes_over_an_active_conda_environment(cli, hosts_toolkit, tmp_path):
    python = cache.python_with("pathfinder", ["cuda-pathfinder==1.10.2"])
    wheels = sites("cuda-toolkit[nvcc,crt,nvvm,cudart,cccl]==13.0.*")
    env = {"CONDA_PREFIX": hosts_toolkit, "PATH": f"{hosts_toolkit}/bin:{os.environ['PATH']}"}
    plain = run([python, "-c", FINDS], env=env).stdout.split()
    assert [path.startswith(str(hosts_toolkit)) for path in plain] == [True] * 3
    for path in run([*launcher(cli, *wheels), python, "-c", FINDS], env=env).stdout.split():
        assert [site for site in wheels if Path(path).resolve().is_relative_to(site)] or (
            "/gpu_runfiles/roots/" in path
        )


def test_doctor_warns_only_of_what_needs_action(cli):
    wheels = ["torch==2.14.1", "bitsandbytes==0.51.0", "torchcodec==1.0.0"]
    environment = cache.python_with("torch-and-friends", wheels).parents[1]

    def problems(**env) -> list[str]:
        examine = [cli, "doctor", "--json", f"--sdk={environment}"]
        findings = json.loads(run(examine, env=env, fails=None).stdout)["findings"]
        return [each["message"] for each in findings if each["severity"] != "note"]

    # Unless the host has FFmpeg, torchcodec can't be imported.
    assert all("torchcodec" in each and "libavcodec" in each for each in problems())
    assert problems(LD_LIBRARY_PATH=conda.prefix_with("ffmpeg", "ffmpeg=7") / "lib") == []
