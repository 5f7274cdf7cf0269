"""A second `gpu-runfiles run` doesn't plan again, unless the environment has changed."""

import os
import shutil
from pathlib import Path

import pytest

from support.commands import run
from support.libraries import build_library, write_files
from support.probe import environment_of, launcher, report

LIB = "nvidia/cu13/lib"


@pytest.fixture
def site(tmp_path) -> Path:
    files = {"a-1.dist-info/METADATA": "", "nvidia/cu13/include/cuda.h": "", "deep/er/x.py": ""}
    site = write_files(tmp_path / "site", files)
    build_library(site / LIB / "libcudart.so.13", "first")
    return site


@pytest.fixture
def launch(cli, probe, site, tmp_path):
    def launch(*requests: str, **options) -> tuple[bool, list[str]]:
        """Returns whether it planned, and what the requests got."""
        env = {"PYTHONPROFILEIMPORTTIME": "1", "XDG_CACHE_HOME": tmp_path / "cache"}
        seen = report([*launcher(cli, site, **options), probe, *requests], env=env)
        return "elftools" in seen.stderr, seen.answers

    assert launch("libcudart.so") == (True, ["first"])
    return launch


def test_bytecode_and_edits_to_sources_are_no_change(launch, site):
    write_files(site, {"deep/er/__pycache__/x.pyc": "", "deep/er/x.py": "edited", "new.py": ""})
    assert launch("libcudart.so") == (False, ["first"])


@pytest.mark.parametrize("folder", [LIB, "deep/er", "new"])
def test_a_new_library_is_noticed(launch, site, folder):
    build_library(site / folder / "libcublas.so.13", "new")
    assert launch("libcublas.so") == (True, ["new"])
    assert launch("libcublas.so") == (False, ["new"])


def test_a_removed_library_is_noticed(launch, site):
    build_library(site / LIB / "libcublas.so.13", "new")
    launch()
    (site / LIB / "libcublas.so.13").unlink()
    assert "refused libcublas.so" in launch("libcublas.so")[1][0]


def test_a_library_that_is_overwritten_with_its_size_and_date_is_noticed(launch, site, tmp_path):
    path = site / LIB / "libcudart.so.13"
    before = path.stat()
    other = build_library(tmp_path / "libcudart.so.12", "other")
    path.write_bytes(other.read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert launch("libcudart.so.12") == (True, ["other"])


def test_other_flags_get_another_plan(launch):
    assert launch(allow_host=["libnccl*"])[0]
    assert not launch()[0]


def test_a_damaged_cache_is_made_again(launch, cli, site, tmp_path):
    (saved,) = (tmp_path / "cache/gpu_runfiles/plans").iterdir()
    saved.write_bytes(saved.read_bytes().replace(b"libcudart", b"libcudarT"))
    assert launch("libcudart.so") == (True, ["first"])
    shutil.rmtree(tmp_path / "cache/gpu_runfiles/roots")
    exported = environment_of(launcher(cli, site), env={"XDG_CACHE_HOME": tmp_path / "cache"})
    assert Path(exported["CUDA_HOME"], "include/cuda.h").exists()


def test_an_sdk_needs_no_cache(cli, tmp_path):
    build_library(tmp_path / "sdk/lib/libcudart.so.13", "")
    launched = run([*launcher(cli, tmp_path / "sdk"), "true"], env={"XDG_CACHE_HOME": "/dev/null"})
    assert launched.stderr == ""
