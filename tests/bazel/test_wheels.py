"""GPU wheels among a program's pip dependencies, each in a repository of its own."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support import wheel_repositories
from support.commands import run
from support.libraries import build_library, write_files
from support.probe import with_original_roots

# Answers each argument, a Python expression.
ASK_PY = """
import ctypes, ctypes.util, json, os, sys

def library(name):
    return ctypes.CDLL(name)

def which_copy(name):
    function = library(name).which_copy
    function.restype = ctypes.c_char_p
    return function().decode()

def framework_version():
    import framework
    return library(os.path.dirname(framework.__file__) + "/lib/libframework.so").version()

def mapped(stem):
    paths = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
    return sorted(path for path in paths if os.path.basename(path).startswith(stem))

def compile_kernel():
    nvrtc, program = library("libnvrtc.so"), ctypes.c_void_p()
    source = b"#include <cuda_fp16.h>\\n__global__ void f(__half *x) { *x = *x + *x; }"
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"f.cu", 0, None, None)
    options = (ctypes.c_char_p * 1)(f"-I{os.environ['CUDA_HOME']}/include".encode())
    return nvrtc.nvrtcCompileProgram(program, 1, options)

print("answers", json.dumps([eval(question) for question in sys.argv[1:]]))
"""

FRAMEWORK_C = """
int cudaRuntimeGetVersion(int *);
int version(void) { int found = 0; cudaRuntimeGetVersion(&found); return found; }
"""

DECOY_C = "int cudaRuntimeGetVersion(int *version) { *version = -1; return 0; }"

BUILD = """
CUDA_13 = {cuda_13}
[
    rule(name = name, srcs = ["ask.py"], main = "ask.py", deps = deps, env = env)
    for rule, name, deps, env in [
        (py_binary, "plain", CUDA_13, None),
        (gpu_py_binary, "launched", CUDA_13, None),
        (gpu_py_test, "sandboxed", CUDA_13, None),
        (gpu_py_binary, "older", {cuda_12}, None),
        (gpu_py_binary, "both", {cuda_12} + CUDA_13, None),
        (gpu_py_binary, "with_broken", {broken} + CUDA_13, None),
        (gpu_py_binary, "own_env", CUDA_13, dict(CUDA_HOME = "mine")),
    ]
]
"""

BROKEN = ["libcublas.so", "libcufft.so.12", "libcusparse.so.12", "libcusolver.so.12"]


@pytest.fixture(scope="module")
def real() -> dict[str, Path]:
    return wheel_repositories.unpacked("nvidia-cuda-runtime==13.0.96", "nvidia-cuda-nvrtc==13.0.88")


@pytest.fixture(scope="module")
def cudart(real) -> Path:
    return real["nvidia_cuda_runtime"] / "site-packages/nvidia/cu13/lib/libcudart.so.13"


@pytest.fixture(scope="module")
def host(tmp_path_factory) -> dict[str, Path]:
    """The environment of a machine with a toolkit of its own."""
    folder = tmp_path_factory.mktemp("host")
    build_library(folder / "libcudart.so.13", "decoy", code=DECOY_C, links=["libcudart.so"])
    build_library(folder / "libnccl.so.2", "decoy", links=["libnccl.so"])
    return {"LD_LIBRARY_PATH": folder, "CUDA_HOME": folder}


@pytest.fixture(scope="module", autouse=True)
def programs(workspace, real, cudart, tmp_path_factory):
    parent = tmp_path_factory.mktemp("wheels")

    def wheel(name: str, files: dict[str, str]) -> Path:
        metadata = {f"{name}-1.0.dist-info/METADATA": ""}
        return write_files(parent / name / "site-packages", files | metadata)

    framework = wheel("framework", {"framework/__init__.py": ""})
    build_library(
        framework / "framework/lib/libframework.so",
        "framework",
        code=FRAMEWORK_C,
        needs=[cudart],
        flags=["-Wl,-rpath,$ORIGIN/../../nvidia/cu13/lib"],
    )
    nvcc = wheel("nvidia_cuda_nvcc", {"nvidia/cu13/bin/ptxas": "#!/bin/sh\necho 13"})
    (nvcc / "nvidia/cu13/bin/ptxas").chmod(0o755)
    nvvm = wheel("nvidia_nvvm", {"nvidia/cu13/nvvm/libdevice/libdevice.10.bc": "13"})
    curand = wheel("nvidia_curand", {})
    build_library(curand / "nvidia/cu13/lib/libcurand.so.10", "13")
    cuda_13 = [*real.values(), *(site.parent for site in (framework, nvcc, nvvm, curand))]

    runtime = wheel("nvidia_cuda_runtime_cu12", {"nvidia/cuda_runtime/include/only_12.h": ""})
    build_library(runtime / "nvidia/cuda_runtime/lib/libcudart.so.12", "12")
    compiler_files = ["bin/ptxas", "nvvm/libdevice/libdevice.10.bc"]
    nvcc = wheel("nvidia_cuda_nvcc_cu12", {f"nvidia/cuda_nvcc/{f}": "12" for f in compiler_files})
    curand = wheel("nvidia_curand_cu12", {})
    build_library(curand / "nvidia/curand/lib/libcurand.so.10", "12")
    cuda_12 = [site.parent for site in (runtime, nvcc, curand)]

    broken = wheel("broken", {})
    whole = build_library(broken / "nvidia/cu13/lib" / BROKEN[0], "broken").read_bytes()
    sparc = whole[:18] + (43).to_bytes(2, "little") + whole[20:]
    for name, content in zip(BROKEN, [b"INPUT(-lc)\n", b"", whole[:200], sparc], strict=True):
        (broken / "nvidia/cu13/lib" / name).write_bytes(content)

    split = [
        wheel("mm", {"MM.libs/data": "", "mm/__init__.py": "", "shared/a.py": ""}),
        wheel("mm_cuda", {"MM.libs/plugins/data": "", "shared/b.py": ""}),
        wheel("nvidia_dsl", {"dsl.pth": "nvidia_dsl/packages\n", "hook.pth": "import os\n"}),
        wheel("cuda_hooked", {"redirect.pth": "import os\n"}),
    ]

    groups = {"cuda_13": cuda_13, "cuda_12": cuda_12, "broken": [broken.parent]}
    groups["split"] = [site.parent for site in split]
    wheel_repositories.declare(workspace, [each for group in groups.values() for each in group])
    deps = {name: wheel_repositories.deps(group) for name, group in groups.items()}
    workspace.package("p", BUILD.format(**deps), ask_py=ASK_PY)
    split_build = f'gpu_py_binary(name = "main", srcs = ["main.py"], deps = {deps["split"]})'
    workspace.package("split", split_build, main_py="")
    workspace.bazel("build", "//p:all")


def answers(result) -> list:
    (line,) = [line for line in result.stdout.splitlines() if line.startswith("answers ")]
    return json.loads(line.removeprefix("answers "))


def ask(workspace, target: str, *questions: str, env=None) -> list:
    return answers(run([workspace.built(f"p/{target}"), *questions], env=env))


def ask_in_sandbox(workspace, *questions: str, flags=()) -> list:
    arguments = [f"--test_arg={question}" for question in ("os.getcwd()", *questions)]
    result = workspace.bazel("test", "//p:sandboxed", "--test_output=all", *arguments, *flags)
    folder, *others = answers(result)
    assert "-sandbox/" in folder
    return others


def test_a_plain_py_binary_takes_the_hosts_runtime(workspace, host):
    assert ask(workspace, "plain", "framework_version()", env=host) == [-1]


def test_a_framework_gets_the_runtime_of_another_repository(workspace, host, cudart):
    questions = ["framework_version()", "mapped('libcudart')", "compile_kernel()"]
    expected = [13000, [str(cudart)], 0]
    assert ask(workspace, "launched", *questions, env=host) == expected
    assert answers(workspace.bazel("run", "//p:launched", "--", *questions, env=host)) == expected
    flags = [f"--test_env={name}={value}" for name, value in host.items()]
    assert ask_in_sandbox(workspace, *questions, flags=flags) == expected


def test_separate_wheels_make_one_root(workspace, host, cudart):
    (env,) = ask(workspace, "launched", "dict(os.environ)", env=host)
    root = Path(env["CUDA_HOME"])
    assert env["CUDA_PATH"] == env["CUDA_ROOT"] == str(root)
    assert env["XLA_FLAGS"] == f"--xla_gpu_cuda_data_dir={root}"
    assert {"cuda_runtime.h", "nvrtc.h"} <= set(os.listdir(root / "include"))
    assert run([root / "bin/ptxas"]).stdout == "13\n"
    assert (root / "nvvm/libdevice/libdevice.10.bc").read_text() == "13"
    assert (root / "lib64/libcudart.so").samefile(cudart)


def test_the_pinned_compiler_comes_before_the_hosts(workspace, tmp_path):
    for name in ("ptxas", "nvcc"):
        write_files(tmp_path, {name: "#!/bin/sh\necho host"}).joinpath(name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    questions = [f"os.popen('{name} 2>&1').read()" for name in ("ptxas", "nvcc")]
    pinned, unpinned = ask(workspace, "launched", *questions, env=env)
    assert pinned == "13\n"
    assert "allow_host" in unpinned


def test_the_root_holds_with_only_a_manifest(workspace, tmp_path):
    workspace.package(
        "manifest",
        """
        cc_binary(name = "env", srcs = ["env.c"])
        gpu_binary(name = "launched", binary = ":env", data = ["//p:plain"])
        """,
        env_c='#include <stdio.h>\n#include <stdlib.h>\nint main() { puts(getenv("CUDA_HOME")); }',
    )
    workspace.bazel("build", "//manifest:launched")
    for name in ("launched", "launched.runfiles_manifest"):
        shutil.copy(workspace.built(f"manifest/{name}"), tmp_path)
    root = Path(run([tmp_path / "launched"]).stdout.strip())
    for name in ("bin/ptxas", "include/nvrtc.h", "include/cuda_runtime.h", "lib64/libcudart.so"):
        assert (root / name).exists(), root


def test_a_program_of_another_package_with_the_same_wheels_can_be_data(workspace):
    build = 'gpu_binary(name = "outer", binary = "//p:plain", data = ["//p:launched"])'
    workspace.package("outer", build)
    result = workspace.bazel("run", "//outer", "--", "os.listdir(os.environ['CUDA_HOME'] + '/bin')")
    assert answers(result) == [["ptxas"]]
    assert "overwrote runfile" not in result.stderr


def test_cuda_12_wheels_make_one_root(workspace):
    root = Path(with_original_roots(*ask(workspace, "older", "os.environ['CUDA_HOME']")))
    libraries = ["libcudart.so", "libcudart.so.12", "libcurand.so", "libcurand.so.10"]
    files = {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
    added_by_bazel = {"__init__.py", "lib/__init__.py", "lib64/__init__.py"}
    assert files - added_by_bazel == {
        "bin/ptxas",
        "include/only_12.h",
        *(f"{lib}/{name}" for lib in ("lib", "lib64") for name in libraries),
        "nvvm/libdevice/libdevice.10.bc",
    }


def test_both_majors_keep_their_sonames_and_shared_names_go_to_the_newer(workspace, cudart):
    older, version, shared, unversioned, root = ask(
        workspace,
        "both",
        "which_copy('libcudart.so.12')",
        "library('libcudart.so.13').cudaRuntimeGetVersion(ctypes.byref(ctypes.c_int()))",
        "which_copy('libcurand.so.10')",
        "library('libcudart.so')._handle == library('libcudart.so.13')._handle",
        "os.environ['CUDA_HOME']",
    )
    assert (older, version, shared, unversioned) == ("12", 0, "13", True)
    assert Path(root, "lib64/libcudart.so").samefile(cudart)
    assert Path(root, "nvvm/libdevice/libdevice.10.bc").read_text() == "13"
    assert not Path(root, "include/only_12.h").exists()


def test_find_library_agrees_with_the_loader(workspace, host, cudart):
    questions = [f"ctypes.util.find_library('{name}')" for name in ("cudart", "nccl", "m")]
    vendored, refused, other = ask(workspace, "launched", *questions, env=host)
    assert Path(vendored).samefile(cudart)
    assert (refused, other) == (None, "libm.so.6")
    assert ask(workspace, "plain", questions[1], env=host) == ["libnccl.so.2"]


def test_files_that_only_look_like_libraries_are_left_out(workspace):
    stems = [name.removeprefix("lib").partition(".")[0] for name in BROKEN]
    questions = [f"ctypes.util.find_library('{stem}')" for stem in stems]
    assert ask(workspace, "with_broken", "framework_version()", *questions) == [13000] + [None] * 4


def test_the_targets_own_env_wins(workspace, host):
    questions = ["os.environ['CUDA_HOME']", "os.listdir(os.environ['CUDA_PATH'] + '/bin')"]
    assert ask(workspace, "own_env", *questions, env=host) == ["mine", ["ptxas"]]


def test_a_driver_in_a_well_known_folder_is_found_under_bazel_test(workspace):
    if not shutil.which("unshare") or run(["unshare", "-rm", "true"], fails=None).returncode:
        pytest.skip("needs user namespaces, to put a driver where a host would")
    if "libcuda.so.1" in run(["/sbin/ldconfig", "-p"]).stdout:
        pytest.skip("this machine's own driver comes first")
    # Bazel mounts only onto folders that exist, so the test gets a mount namespace of its own.
    layer = workspace.output_base / "layer"
    build_library(layer / "nvidia/lib64/libcuda.so.1", "driver")
    mount = f"mount -t overlay -o lowerdir={layer}:/usr/local none /usr/local"
    under = f"--run_under=unshare -rm sh -c '{mount} && exec \"$@\"' -"
    questions = ["which_copy('libcuda.so')", "os.environ['TRITON_LIBCUDA_PATH']"]
    found = ask_in_sandbox(workspace, *questions, flags=[under])
    assert found == ["driver", "/usr/local/nvidia/lib64"]


def test_editing_a_program_does_not_rerun_the_plan(workspace, real):
    deps = wheel_repositories.deps(real.values())
    build = f'gpu_py_binary(name = "edit", srcs = ["edit.py"], deps = {deps})'
    workspace.package("edit", build, edit_py="print(1)")
    assert "GpuPlan" in workspace.actions_run("//edit")
    workspace.write({"edit/edit.py": "print(22)"})
    assert "GpuPlan" not in workspace.actions_run("//edit")
    assert run([workspace.built("edit/edit")]).stdout == "22\n"


def test_one_action_reads_a_wheels_library_for_all_the_programs(workspace):
    query = 'inputs(".*cu13/lib/libcudart.so.13", deps(//p:all))'
    listing = workspace.bazel("aquery", query).stdout
    mnemonics = re.findall(r"Mnemonic: (Gpu\w+)", listing)
    assert mnemonics == ["GpuScan"]


def test_two_wheels_of_one_name_get_a_warning_with_both_ways_in(workspace):
    build = """
    [py_library(name = each, data = glob([each + "/**"])) for each in ("cpu", "cuda")]
    py_library(name = "models", deps = [":cuda"])
    gpu_py_binary(name = "both", srcs = ["main.py"], main = "main.py", deps = [":cpu", ":models"])
    gpu_py_binary(name = "one", srcs = ["main.py"], main = "main.py", deps = [":cuda", ":models"])
    """
    workspace.package("twice", build, main_py="")
    for name, version in {"cpu": "2.0+cpu", "cuda": "2.0"}.items():
        workspace.write({f"twice/{name}/site-packages/torch-{version}.dist-info/METADATA": ""})
    said = workspace.bazel("build", "//twice:all").stderr
    assert said.count("WARNING: //twice") == 1
    assert (
        "WARNING: //twice:both: it has 2 wheels named torch, and Python imports only one of them:\n"
        "  2.0+cpu, through //twice:cpu\n  2.0, through //twice:models -> //twice:cuda\n"
    ) in said


def test_wheels_that_must_be_installed_together_are_named(workspace):
    said = workspace.bazel("build", "//split:main").stderr
    warnings = re.findall(r"WARNING: //split:main: (.*)\n.*venvs_site_packages=yes", said)
    assert [each.partition(",")[0] for each in warnings] == [
        "nvidia-dsl needs its file dsl.pth",
        "mm and mm-cuda share the folder MM.libs",
    ]
    asked = run([workspace.built("split/main"), "--json"], env={"GPU_RUNFILES_COMMAND": "doctor"})
    findings = json.loads(asked.stdout)["findings"]
    assert [one["message"] for one in findings if one["code"] == "needs-site-packages"] == warnings


def test_another_wheel_is_another_root_and_the_old_one_leads_nowhere(workspace):
    """ninja compiles again if its command has changed, or if a header that it read is gone."""
    libdevice = next(workspace.repository("nvidia_nvvm").glob("site-packages/**/*.bc"))
    roots = []
    for content in ("13", "14", "13"):
        libdevice.write_text(content)
        workspace.bazel("build", "//p:launched")
        roots.append(Path(*ask(workspace, "launched", "os.environ['CUDA_HOME']")))
        assert {root for root in roots if (root / "include/nvrtc.h").exists()} == {roots[-1]}
    assert roots[0] == roots[2] != roots[1]
