"""A lock depends on gpu.yaml and the indexes, and not on who makes it."""

import json
import re
import subprocess
import sys

import pytest

from gpu_runfiles._lock.command import lock
from gpu_runfiles._lock.upgrade import Upgrade
from support.commands import REPOSITORY
from support.libraries import write_files
from support.locker import new_locker
from support.packages import publish_wheel, sha256

# Stages a Mac for pip, by the values from which markers are evaluated.
A_MAC = """
import platform
import pip._vendor.truststore  # It would go on to look for a Mac's libraries.
platform.system, platform.machine = lambda: "Darwin", lambda: "arm64"
platform.mac_ver = lambda: ("14.0", ("", "", ""), "arm64")
"""


@pytest.fixture
def locker(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    return new_locker(tmp_path, monkeypatch)


@pytest.fixture
def source(site):
    needs = {
        "runtime": "platform_system == 'Linux' and python_version >= '3.12'",
        "dla": "platform_machine == 'aarch64'",
        "metal": "platform_system == 'Darwin'",
    }
    for name in needs:
        publish_wheel(site.folder, name, "1", {}, tag="py3-none-any")
    publish_wheel(site.folder, "runtime", "2rc1", {}, tag="py3-none-any")
    requires = [f"{name}; {marker}" for name, marker in needs.items()]
    publish_wheel(site.folder, "toolkit", "1", {}, requires, tag="py3-none-any")
    return {"kind": "pypi", "url": site.url, "packages": ["toolkit"]}


def test_markers_are_those_of_the_platform(locker, source, tmp_path, monkeypatch):
    both = ("linux-x86_64", "linux-aarch64")
    assert list(locker.lock(source, platforms=both)) == ["runtime", "toolkit"]
    assert list(locker.archives(both[1])) == ["dla", "runtime", "toolkit"]
    here = locker.file.read_bytes()
    locker.file.unlink()
    monkeypatch.setenv(
        "PYTHONPATH", str(write_files(tmp_path / "mac", {"sitecustomize.py": A_MAC}))
    )
    locker.lock(source, platforms=both)
    assert locker.file.read_bytes() == here


def test_of_pips_settings_only_those_for_indexes_count(locker, source, tmp_path, monkeypatch):
    settings = f"[global]\nindex-url = {source.pop('url')}\nno-deps = yes\n[install]\npre = yes\n"
    write_files(tmp_path, {"pip.conf": settings, "constraints": "runtime<1"})
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "constraints"))
    monkeypatch.setenv("PIP_NO_DEPS", "1")
    assert locker.lock(source)["runtime"]["version"] == "1"


def test_an_index_with_no_hashes(locker, source, site):
    page = site.folder / "runtime/index.html"
    page.write_text(re.sub("#sha256=[0-9a-f]+", "", page.read_text()))
    wheel = site.folder / "runtime/runtime-1-py3-none-any.whl"
    assert locker.lock(source)["runtime"]["sha256"] == sha256(wheel)


def test_amds_source_package_gets_the_wheels_to_list(locker, site):
    write_files(
        site.folder, {"rocm/index.html": '<a href="rocm-7.14.0.tar.gz">rocm-7.14.0.tar.gz</a>'}
    )
    source = {"kind": "pypi", "url": site.url, "packages": ["rocm[libraries]==7.14.0"]}
    assert "List those wheels in its place: rocm-sdk-core" in locker.refusal(source)


@pytest.mark.parametrize("change", [{}, {"packages": ["toolkit>=1"]}, {"name": "renamed"}])
def test_pins_stay_when_their_sdk_is_renamed(locker, source, site, change):
    locker.lock(source)
    publish_wheel(site.folder, "runtime", "3", {}, tag="py3-none-any")
    publish_wheel(site.folder, "toolkit", "2", {}, ["runtime"], tag="py3-none-any")
    wishes = locker.folder / "gpu.yaml"
    wishes.write_text(json.dumps({"sdks": {"new": {"sources": [source | change]}}}))
    lock(wishes, check=False, with_urls=True, upgrade=Upgrade(packages=["toolkit"]))
    assert [each["version"] for each in locker.archives().values()] == ["1", "2"]


def test_several_locks_at_once(locker):
    source = {"kind": "archive", "url": "https://example.com/a.tar", "sha256": "0" * 64}
    (locker.folder / "gpu.yaml").write_text(json.dumps({"sdks": {"sdk": {"sources": [source]}}}))
    # Each stops with its draft written, until all have come that far.
    code = """if 1:
        import os, runpy, sys
        os.fsync = lambda descriptor: (print(flush=True), sys.stdin.read())
        runpy.run_module("gpu_runfiles", run_name="__main__")
    """
    command = [sys.executable, "-c", code, "lock", locker.folder / "gpu.yaml"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    running = []
    for _ in range(4):
        running.append(subprocess.Popen(command, cwd=REPOSITORY / "launcher", **pipes))
        running[-1].stdout.readline()
    assert [(each.communicate(), each.returncode)[1] for each in running] == [0] * 4
    assert list(locker.archives()) == ["a"]
