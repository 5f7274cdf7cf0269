"""Nothing depends on where a target was built: shared caches, and a real remote executor."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import remote_execution, wheel_repositories
from support.bazel import Workspace, new_workspace
from support.commands import REPOSITORY
from support.fake_driver import build_driver
from support.libraries import build_library
from support.packages import sha256
from toolbox import cache

CUDART = "nvidia-cuda-runtime==13.0.96"
NVRTC = "nvidia-cuda-nvrtc==13.0.88"

BUILD = """
[
    gpu_py_test(
        name = name,
        srcs = ["report.py"],
        main = "report.py",
        sdks = sdks,
        deps = deps,
        gpus = 1,
        exec_properties = {{"test.Pool": "gpu"}},
    )
    for name, sdks, deps in [("locked", ["@cuda"], []), ("wheels", [], {wheels})]
]
gpu_py_test(
    name = "unprefixed", srcs = ["report.py"], main = "report.py",
    exec_properties = {{"Pool": "gpu"}},
)
gpu_py_binary(name = "both", srcs = ["report.py"], main = "report.py", sdks = ["@cuda"],
              deps = {wheels})
gpu_release(name = "dist", binary = ":both")
"""

REPORT_PY = """
import ctypes, json, os, sys

version = ctypes.c_int()
for name in ("libcudart.so", "libcudart.so.13", os.environ["CUDA_HOME"] + "/lib64/libcudart.so"):
    ctypes.CDLL(name).cudaRuntimeGetVersion(ctypes.byref(version))
mapped = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
print("report", json.dumps({
    "version": version.value,
    "mapped": [path for path in mapped if "libcudart" in os.path.basename(path)],
    "root": os.environ["CUDA_HOME"],
    "headers": os.listdir(os.environ["CUDA_HOME"] + "/include"),
    "devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
    "reachable": list(filter(os.path.exists, sys.argv[1:])),
}))
"""

TESTS = ["//p:locked", "//p:wheels"]
BUILD_ACTIONS = ["GpuLauncher", "GpuLoader", "GpuPlan"]


def write_tests(workspace: Workspace, *requirements: str, module: Path = REPOSITORY) -> None:
    """Writes one test on a locked SDK and one on wheels, both made of `requirements`."""
    source = {"kind": "pypi", "packages": requirements}
    workspace.lock(json.dumps({"sdks": {"cuda": {"sources": [source]}}}))
    wheels = wheel_repositories.unpacked(*requirements).values()
    wheel_repositories.declare(
        workspace, wheels, more='gpu.sdks(lock = "//:gpu.lock.json")\nuse_repo(gpu, "cuda")\n'
    )
    text = (workspace.folder / "MODULE.bazel").read_text()
    workspace.write({"MODULE.bazel": text.replace(f'"{REPOSITORY}"', f'"{module}"')})
    workspace.package(
        "p", BUILD.format(wheels=wheel_repositories.deps(wheels)), report_py=REPORT_PY
    )


def logged(workspace: Workspace, *arguments: object) -> list[dict]:
    """Runs Bazel, and returns the entries of its execution log."""
    log = workspace.output_base.parent / "executed.json"
    # Bazel would wait for ever for a worker that has died.
    workspace.bazel(*arguments, f"--execution_log_json_file={log}", timeout=600)
    return json.loads("[" + log.read_text().replace("\n}{", "\n},{") + "]")


def built_files(workspace: Workspace) -> list[Path]:
    """Leaves out the links and manifests, which Bazel makes anew in each output base."""
    files = (workspace.folder / "bazel-out").glob("*/bin/**/*")
    return [
        file
        for file in files
        if file.is_file() and not file.is_symlink() and not file.name.lower().endswith("manifest")
    ]


def test_another_checkout_and_output_base_hit_the_cache(tmp_path, checkout, repository_cache):
    command = [
        "test",
        *TESTS,
        f"--disk_cache={tmp_path}/cache",
        "--test_env=GPU_RUNFILES_DEVICES=0",
    ]
    with new_workspace(tmp_path / "first", repository_cache) as first:
        write_tests(first, CUDART)
        assert not any(entry["cacheHit"] for entry in logged(first, *command))
        files = built_files(first)
        ours = {
            "locked",
            "locked.gpu_plan",
            "wheels.gpu_table",
            "launcher.zip",
            "libgpu_runfiles.so",
        }
        assert ours <= {file.name for file in files}
        for place in (tmp_path, REPOSITORY, cache.root()):
            assert [file for file in files if bytes(place) in file.read_bytes()] == []

    with new_workspace(tmp_path / "second/elsewhere", repository_cache) as second:
        write_tests(second, CUDART, module=checkout)
        runners = {(entry["mnemonic"], entry["runner"]) for entry in logged(second, *command)}
    assert {runner for _, runner in runners} == {"disk cache hit"}
    assert {mnemonic for mnemonic, _ in runners} >= {*BUILD_ACTIONS, "TestRunner"}


@dataclass
class Farm:
    flags: list[str]
    gpu_worker: Path
    #: The client's folders, which are empty for both workers.
    hidden: list[Path]


@pytest.fixture(scope="module")
def farm(workspace, tmp_path_factory) -> Iterator[Farm]:
    """A worker for builds, and one that alone has a driver, beside a toolkit of its own."""
    write_tests(workspace, CUDART, NVRTC)
    names = ["server", "cpu", "gpu", "host", "lib"]
    state, cpu, gpu, host, mount_point = map(tmp_path_factory.mktemp, names)
    build_driver(host)
    build_library(host / "libcudart.so.13", "decoy", links=["libcudart.so"])
    hidden = [workspace.folder.parent, REPOSITORY, cache.root()]
    with (
        remote_execution.server(state) as port,
        remote_execution.worker(cpu, port, "cpu", hidden, {}),
        remote_execution.worker(gpu, port, "gpu", hidden, {mount_point: host}),
    ):
        flags = [
            f"--remote_executor=grpc://127.0.0.1:{port}",
            "--remote_default_exec_properties=Pool=cpu",
            "--test_env=GPU_RUNFILES_DEVICES=",
            "--remote_download_minimal",
            "--spawn_strategy=remote",
            f"--test_env=LD_LIBRARY_PATH={mount_point}",
        ]
        yield Farm(flags, gpu, hidden)


def pools(log: list[dict]) -> set[tuple[str, str]]:
    """Returns each mnemonic with the pool that ran it."""
    assert {entry["runner"] for entry in log} == {"remote"}
    return {(entry["mnemonic"], entry["platform"]["properties"][0]["value"]) for entry in log}


@pytest.mark.large
def test_tests_are_built_and_run_by_workers_that_cannot_see_the_client(
    workspace, farm, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")
    clients_files = [f"--test_arg={next(folder.iterdir())}" for folder in farm.hidden]
    log = logged(
        workspace,
        "test",
        *TESTS,
        *farm.flags,
        *clients_files,
        "--remote_download_regex=.*/test.log",
    )
    assert pools(log) == {("TestRunner", "gpu"), *((action, "cpu") for action in BUILD_ACTIONS)}

    for name, library in {
        "locked": "cuda.linux-x86_64/lib/libcudart.so.13",
        "wheels": "/site-packages/nvidia/cu13/lib/libcudart.so.13",
    }.items():
        output = (workspace.folder / f"bazel-testlogs/p/{name}/test.log").read_text()
        report = json.loads(output.partition("\nreport ")[2])
        (mapped,) = report["mapped"]
        assert mapped.endswith(library)
        assert report["version"] == 13000
        for path in (mapped, report["root"]):
            assert Path(path).is_relative_to(farm.gpu_worker)
        assert {"cuda_runtime.h", "nvrtc.h"} <= set(report["headers"])
        assert report["reachable"] == []
        assert report["devices"] in ("0", "1")


@pytest.mark.large
def test_properties_without_the_test_prefix_send_the_plan_to_gpu_workers_too(workspace, farm):
    assert ("GpuPlan", "gpu") in pools(logged(workspace, "build", "//p:unprefixed", *farm.flags))


@pytest.mark.large
def test_workers_write_the_same_release_as_this_machine(workspace, farm):
    def digests() -> list[str]:
        return [sha256(workspace.built(f"p/dist.{ending}")) for ending in ("tar", "cdx.json")]

    log = logged(workspace, "build", "//p:dist", *farm.flags, "--remote_download_toplevel")
    assert ("GpuReleaseWhole", "cpu") in pools(log)
    remote = digests()
    workspace.bazel("clean")
    workspace.bazel("build", "//p:dist")
    assert digests() == remote
