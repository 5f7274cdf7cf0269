"""Targets are built and tested by a real remote executor."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import remote_execution
from support.commands import REPOSITORY
from support.fake_driver import build_driver
from support.libraries import build_library
from support.packages import sha256
from support.portable_targets import BUILD_ACTIONS, CUDART, NVRTC, TESTS, logged, write_tests
from toolbox import cache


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
            "--repo_env=GPU_RUNFILES_DEVICES=",
            "--remote_download_minimal",
            "--spawn_strategy=remote",
            f"--test_env=LD_LIBRARY_PATH={mount_point}",
        ]
        yield Farm(flags, gpu, hidden)


def pools(log: list[dict]) -> set[tuple[str, str]]:
    """Returns each mnemonic with the pool that ran it."""
    assert {entry["runner"] for entry in log} == {"remote"}
    return {(entry["mnemonic"], entry["platform"]["properties"][0]["value"]) for entry in log}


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


def test_properties_without_the_test_prefix_send_the_plan_to_gpu_workers_too(workspace, farm):
    assert ("GpuPlan", "gpu") in pools(logged(workspace, "build", "//p:unprefixed", *farm.flags))


def test_workers_write_the_same_release_as_this_machine(workspace, farm):
    def digests() -> list[str]:
        return [sha256(workspace.built(f"p/dist.{ending}")) for ending in ("tar", "cdx.json")]

    log = logged(workspace, "build", "//p:dist", *farm.flags, "--remote_download_toplevel")
    assert ("GpuReleaseWhole", "cpu") in pools(log)
    remote = digests()
    workspace.bazel("clean")
    workspace.bazel("build", "//p:dist")
    assert digests() == remote
