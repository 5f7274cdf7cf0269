"""What has to match the machine gets the machine's libraries, and the program doesn't."""

import json
from pathlib import Path

import pytest

from support.commands import refusal, run
from support.libraries import build_library
from support.probe import OPENER, build_program, launcher, report

TOOL = "nsight-compute-2026.1/target/linux-desktop-glibc_2_11_3-x64"
AUDIT = """
import ctypes, json, sys, gpu_runfiles
for name in sys.argv[1:]:
    ctypes.CDLL(name)
print(json.dumps(vars(gpu_runfiles.audit()), default=lambda path: path.name))
"""


@pytest.fixture(scope="module")
def sdk(tmp_path_factory) -> Path:
    root = tmp_path_factory.mktemp("sdk")
    for name in ("libcudart.so.13", "libcupti.so.13", "libnccl.so.2"):
        build_library(root / "lib" / name, "pinned", code=OPENER)
    return root


@pytest.fixture(scope="module")
def host(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("host")
    old = build_library(folder / "libcudart.so.12", "host")
    helper = build_library(folder / "libhelper.so.1", "helper", needs=[old])
    build_library(folder / "libcudart.so.13", "host")
    build_library(
        folder / "libnccl.so.2.9",
        "host",
        soname="libnccl.so.2",
        needs=[old],
        links=["libnccl.so.2"],
    )
    for name in ("libnccl-net.so", "libfabric.so.1", "libnvidia-ml.so.1", "libmine.so"):
        build_library(folder / name, name, needs=[helper], code=OPENER)
    build_library(
        folder / "libamd_smi.so",
        "host",
        needs=[build_library(folder / "librocm-core.so.1", "host")],
    )
    return folder


@pytest.fixture
def ask(cli, sdk, host, probe):
    def ask(*steps, program=probe, **env):
        command = [*launcher(cli, sdk), program, *steps]
        return report(command, env={"LD_LIBRARY_PATH": host, **env})

    return ask


@pytest.fixture
def audit(cli, python, sdk, host):
    def audit(*names, **env):
        command = [*launcher(cli, sdk), python, "-c", AUDIT, *names]
        found = json.loads(run(command, env={"LD_LIBRARY_PATH": host, **env}).stdout)
        return {kind: names for kind, names in found.items() if names}

    return audit


@pytest.mark.parametrize("name", ["libnccl-net.so", "libfabric.so.1", "libnvidia-ml.so.1"])
def test_what_it_needs_is_its_own_affair(ask, name):
    own, loaded, pinned = ask("libcudart.so.12", name, f"via={name}", "libcudart.so.13").answers
    assert "refused libcudart.so.12" in own
    assert (loaded, pinned) == (name, "pinned")


def test_a_plugin_of_any_name_counts_once_a_variable_names_it(ask, host):
    assert "refused libcudart.so.12" in ask("libmine.so").answers[0]
    assert ask("libmine.so", NCCL_NET_PLUGIN=host / "libmine.so").answers == ["libmine.so"]


def test_the_program_is_still_refused_afterwards(ask):
    assert "refused librocm-core.so" in ask("libamd_smi.so", "librocm-core.so").answers[1]


def test_they_are_no_leaks(audit):
    assert audit("libnccl-net.so", "libamd_smi.so", "libcudart.so.13") == {
        "vendored": ["libcudart.so.13"],
        "driver": ["libamd_smi.so", "libcudart.so.12", "libnccl-net.so", "librocm-core.so.1"],
    }


def test_a_profiler_keeps_its_own_libraries_inside_and_around_a_program(ask, tmp_path):
    folder = tmp_path / TOOL
    names = ["libcupti.so.13", "libnvperf_host.so"]
    for name in names:
        build_library(folder / name, "the tool's")
    flags = ["-Wl,-rpath,$ORIGIN"]
    injected = build_library(folder / "libinjection.so", "injected", code=OPENER, flags=flags)
    tool = build_program(folder / "ncu", flags=flags)
    (tmp_path / "ncu").symlink_to(tool)
    assert ask(*names, program=tmp_path / "ncu").answers == ["the tool's"] * 2
    assert ask(f"via={injected}", *names).answers == ["the tool's"] * 2
    cupti, perf = ask(*(folder / name for name in names)).answers
    assert (cupti, "refused" in perf) == ("pinned", True)


@pytest.mark.parametrize("patterns", ["libnccl*", " libcufft* , LIBNCCL.so.2,", "libnccl"])
def test_prefer_host_takes_what_it_names(ask, sdk, patterns):
    steps = ["libnccl.so", sdk / "lib/libnccl.so.2", "libcudart.so.13"]
    assert ask(*steps, GPU_RUNFILES_PREFER_HOST=patterns).answers == ["host", "host", "pinned"]


def test_a_preferred_library_is_listed_as_allowed(audit):
    assert audit("libnccl.so.2", GPU_RUNFILES_PREFER_HOST="libnccl*") == {
        "allowed": ["libnccl.so.2.9"],
        "driver": ["libcudart.so.12"],
    }


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        ("libnccl*", "asks for the host's libnccl.so.2"),
        ("nccl", "has 'nccl'"),
        ("libA libB", "commas"),
    ],
)
def test_a_preference_that_cannot_be_met_stops_the_program(cli, sdk, patterns, cause):
    if "libnccl.so.2" in run(["/sbin/ldconfig", "-p"]).stdout and "host's" in cause:
        pytest.skip("this machine has NCCL")
    env = {"GPU_RUNFILES_PREFER_HOST": patterns, "LD_LIBRARY_PATH": sdk / "lib"}
    assert cause in refusal([*launcher(cli, sdk), "true"], env=env)
