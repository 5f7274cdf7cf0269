"""The libraries of a host's toolkit that no list names."""

from pathlib import Path

import pytest

from support.commands import run
from support.libraries import build_library, write_files
from support.probe import build_program, launcher, report

UNLISTED = "libfancy.so.1"


@pytest.fixture
def sdk(tmp_path) -> Path:
    return build_library(tmp_path / "sdk/lib/libcudart.so.13", "pinned").parents[1]


@pytest.fixture
def toolkit(tmp_path) -> Path:
    root = write_files(tmp_path / "toolkit", {"include/cuda_runtime.h": ""})
    for name in (UNLISTED, "libOpenCL.so.1", "libnvidia-ml.so.1"):
        build_library(root / "lib64" / name, "toolkit")
    return root


@pytest.fixture
def env(toolkit) -> dict[str, object]:
    return {"LD_LIBRARY_PATH": toolkit / "lib64", "GPU_RUNFILES_TRACE": 1}


def test_it_is_refused_by_name_and_by_path(cli, sdk, probe, toolkit, env):
    got = report([*launcher(cli, sdk), probe, UNLISTED, toolkit / "lib64" / UNLISTED], env=env)
    assert got.mapped_under(toolkit) == set()
    assert f"lib64/{UNLISTED} -> refused: it is in a host's toolkit" in got.stderr
    assert got.answers[1].startswith(f"/gpu_runfiles refused {UNLISTED}: ")


def test_the_search_goes_on_to_another_folder(cli, sdk, probe, toolkit, tmp_path):
    mine = build_library(tmp_path / "mine" / UNLISTED, "mine").parent
    env = {"LD_LIBRARY_PATH": f"{toolkit}/lib64:{mine}"}
    assert report([*launcher(cli, sdk), probe, UNLISTED], env=env).answers == ["mine"]


def test_what_is_allowed_or_not_the_vendors_still_loads(cli, sdk, probe, env):
    names = ["libOpenCL.so.1", "libnvidia-ml.so.1", UNLISTED]
    start = launcher(cli, sdk, allow_host=["libfancy*"])
    assert report([*start, probe, *names], env=env).answers == ["toolkit"] * 3


def test_the_toolkits_own_program_keeps_it(cli, sdk, toolkit, env, tmp_path):
    (tmp_path / "link").symlink_to(build_program(toolkit / "bin/tool"))
    assert report([*launcher(cli, sdk), tmp_path / "link", UNLISTED], env=env).answers == [
        "toolkit"
    ]


def test_a_prefix_that_has_other_software_too_is_none(cli, sdk, probe, toolkit, env):
    (toolkit / "conda-meta").mkdir()
    assert report([*launcher(cli, sdk), probe, UNLISTED], env=env).answers == ["toolkit"]


def test_it_can_be_the_sdk(cli, probe, toolkit, env):
    build_library(toolkit / "lib64/libcudart.so.13", "pinned")
    path = toolkit / "lib64" / UNLISTED
    assert report([*launcher(cli, toolkit), probe, path], env=env).answers == ["toolkit"]


def test_audit_reports_one_that_got_in(cli, python, sdk, toolkit, env, tmp_path):
    (tmp_path / "libother.so").symlink_to(toolkit / "lib64" / UNLISTED)
    code = f"import ctypes, gpu_runfiles as g; ctypes.CDLL('{tmp_path}/libother.so')"
    said = run([*launcher(cli, sdk), python, "-c", f"{code}; print(*g.audit().leaks)"], env=env)
    assert said.stdout == f"{toolkit}/lib64/{UNLISTED}\n"
