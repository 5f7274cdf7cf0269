"""Files that a released version wrote must open for ever.

Never edit what is under tests/compat, not even to make a test pass: users have files like these,
and nobody can edit theirs. A new format gets a new folder. bazel/test_fetch.py gives them to Bazel.
"""

import shutil

import pytest

from gpu_runfiles._lock import groups, requirements
from gpu_runfiles._lock.command import lock
from support.commands import REPOSITORY
from support.locker import new_locker
from support.packages import sha256

RELEASED = REPOSITORY / "tests/compat/format_1"


@pytest.fixture
def folder(tmp_path, site, monkeypatch):
    """A copy of the files, with a mirror for each source that must never be asked."""
    new_locker(tmp_path, monkeypatch)
    for sdk in requirements.read(RELEASED / "gpu.yaml").sdks:
        for source in sdk.sources:
            monkeypatch.setenv(source.mirror_variable, site.url)
    yield shutil.copytree(RELEASED, tmp_path / "copy")
    assert site.requests == []


def test_the_files_were_not_edited():
    assert {path.name: sha256(path)[:16] for path in RELEASED.iterdir()} == {
        "gpu.yaml": "a9222833e373bad3",
        "gpu.lock.json": "6c89d0f5ce088e36",
    }


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("saved", [{}, {"newline": "\r\n"}, {"encoding": "utf-8-sig"}], ids=repr)
def test_they_are_current_and_left_alone(folder, check, saved):
    for path in folder.iterdir():
        path.write_text(path.read_text(), **saved)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    lock(folder / "gpu.yaml", check=check, with_urls=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_library_that_a_later_version_knows_leaves_them_current(folder, monkeypatch):
    monkeypatch.setitem(groups._COMPONENTS, "later", groups._COMPONENTS["cublas"])
    lock(folder / "gpu.yaml", check=True, with_urls=True)
