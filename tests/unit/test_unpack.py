"""The unpacker that the repository rules run."""

import json
import os
import random
import sys
import tarfile
import zipfile
from io import BytesIO

import pytest
import zstandard

from support.commands import REPOSITORY, refusal, run
from support.packages import tarball


@pytest.fixture
def command(tmp_path):
    def for_archive(kind: str, content: bytes) -> list:
        (tmp_path / "archive").write_bytes(content)
        script = REPOSITORY / "third_party/fetch/unpack.py"
        return [sys.executable, script, kind, tmp_path / "archive", tmp_path / "files"]

    return for_archive


def packed(kind: str, contents) -> bytes:
    if kind == "tar.zst":
        return zstandard.compress(tarball(contents))
    if kind != "zip":
        return tarball(contents, kind[4:])
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o120777 if isinstance(content, str) else 0o100755) << 16
            archive.writestr(member, content)
    return buffer.getvalue()


def with_hard_link(target: str) -> bytes:
    """Links `second` to the target, and then writes to `second`."""
    link = tarfile.TarInfo("second")
    link.type, link.linkname = tarfile.LNKTYPE, target
    return tarball({"first": b"1"})[:1024] + link.tobuf() + tarball({"second": b"2"})


KINDS = ["tar", "tar.gz", "tar.xz", "tar.bz2", "tar.zst", "zip"]


@pytest.mark.parametrize("kind", KINDS)
def test_files_are_written_and_links_only_listed(command, tmp_path, kind):
    large = random.Random(0).randbytes(1_500_000) + bytes(3_000_000)
    contents = {"./bin/tool": large, "/rooted": b"", "out": "..", "out/planted": b"", "né": b""}
    listing = json.loads(run(command(kind, packed(kind, contents))).stdout)
    assert listing == {"files": ["bin/tool", "out/planted", "rooted"], "links": {"out": ".."}}
    assert (tmp_path / "files/bin/tool").read_bytes() == large
    assert os.access(tmp_path / "files/bin/tool", os.X_OK)
    assert sorted(os.listdir(tmp_path)) == ["archive", "files"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_archive_is_refused(command, kind):
    whole = packed(kind, {"file": random.Random(0).randbytes(500_000)})
    assert refusal(command(kind, whole[: len(whole) // 2]))


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_dots_cannot_lead_out(command, tmp_path, kind):
    assert "leads out" in refusal(command(kind, packed(kind, {"lib/../../planted": b""})))
    assert not (tmp_path / "planted").exists()


def test_a_hard_link_cannot_lead_out(command, tmp_path):
    (tmp_path / "precious").write_text("kept")
    assert "leads out" in refusal(command("tar", with_hard_link("../precious")))
    assert (tmp_path / "precious").read_text() == "kept"


def test_a_hard_link_to_itself_leaves_the_file(command, tmp_path):
    link = tarfile.TarInfo("first")
    link.type, link.linkname = tarfile.LNKTYPE, "./first"
    run(command("tar", tarball({"first": b"1"})[:1024] + link.tobuf() + bytes(1024)))
    assert (tmp_path / "files/first").read_bytes() == b"1"


def test_folders_nested_too_deep_are_refused_in_one_line(command):
    (line,) = refusal(command("tar", tarball({"d/" * 1200 + "file": b""}))).splitlines()
    assert "over 100 folders deep" in line


def test_a_later_entry_replaces_a_hard_link_and_not_its_target(command, tmp_path):
    run(command("tar", with_hard_link("first")))
    assert [(tmp_path / "files" / name).read_text() for name in ("first", "second")] == ["1", "2"]
