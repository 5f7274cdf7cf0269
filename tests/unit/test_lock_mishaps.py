"""`lock` is killed or runs out of space: the old lock stays, and the next run recovers."""

import json
import signal
import sys

import pytest

from support.commands import REPOSITORY, refusal, run
from support.mishaps import PATIENCE_SECONDS, killed_afterwards, small_disk, stalling
from support.packages import publish_conda, publish_wheel

LOCK = [sys.executable, "-m", "gpu_runfiles", "lock"]
OLD = '{"format": 1, "sdks": {}}'

DIES_WHILE_WRITING = """
import os, runpy, signal
os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL)
runpy.run_module("gpu_runfiles", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "launcher"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def write_project(folder, site, kind="archive"):
    if kind == "archive":
        (site.folder / "blas.tar").write_bytes(bytes(100_000))
        source = {"url": f"{site.url}/blas.tar"}
    elif kind == "pypi":
        publish_wheel(site.folder, "blas", "1", {}, [f"a{n}; extra == 'b'" for n in range(999)])
        source = {"url": site.url, "packages": ["blas"]}
    else:
        publish_conda(site.folder, "blas", "1", {})
        publish_conda(site.folder, "large", "1", {}, [f"needed-{n}" for n in range(9999)])
        source = {"channel": site.url, "packages": ["blas"]}
    folder.mkdir(exist_ok=True)
    wishes = {"sdks": {"sdk": {"sources": [{"kind": kind, **source}]}}}
    (folder / "gpu.yaml").write_text(json.dumps(wishes))
    (folder / "gpu.lock.json").write_text(OLD)
    return folder


def check_recovery(folder, command, **options):
    assert (folder / "gpu.lock.json").read_text() == OLD
    run(command, **options)
    assert '"name": "blas"' in (folder / "gpu.lock.json").read_text()
    assert {path.name for path in folder.iterdir()} == {"gpu.yaml", "gpu.lock.json"}


def test_killed_while_downloading(tmp_path, site):
    folder = write_project(tmp_path / "project", site)
    with stalling(site, ".tar") as stalled, killed_afterwards(LOCK, cwd=folder):
        assert stalled.wait(PATIENCE_SECONDS)
    check_recovery(folder, LOCK, cwd=folder)


def test_killed_while_writing(tmp_path, site):
    folder = write_project(tmp_path / "project", site)
    killed = run([sys.executable, "-c", DIES_WHILE_WRITING, "lock"], cwd=folder, fails=True)
    assert killed.returncode == -signal.SIGKILL
    check_recovery(folder, LOCK, cwd=folder)


def test_no_space_for_the_lock(tmp_path, site):
    with small_disk(tmp_path / "project") as disk:
        folder = write_project(disk.outside(disk.folder), site)
        command = [*disk.enter(disk.folder), *LOCK]
        disk.leave_free(0)
        assert "gpu.lock.json: No space left on device" in refusal(command)
        disk.leave_free()
        check_recovery(folder, command)


@pytest.mark.parametrize("kind", ["pypi", "conda"])
def test_no_space_for_a_resolver(tmp_path, site, kind):
    folder = write_project(tmp_path / "project", site, kind)
    with small_disk(tmp_path / "scratch") as disk:
        command = [*disk.enter(folder), f"TMPDIR={disk.folder}", *LOCK]
        disk.leave_free(8192)
        message = refusal(command)
        assert f"No space left on device in {disk.folder}" in message
        assert "TMPDIR" in message
        disk.leave_free()
        check_recovery(folder, command)
