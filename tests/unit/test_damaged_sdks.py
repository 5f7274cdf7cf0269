"""A damaged or odd SDK works, or gets one line with the file, the cause and the remedy."""

import json
import os
from pathlib import Path

import pytest

from support.commands import refusal, run
from support.libraries import build_library, write_files
from support.probe import launcher, report

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
DAMAGE = [
    (lambda whole: whole[:2000], "is cut short or damaged", "Fetch or unpack it again"),
    (lambda whole: b"", "is cut short or damaged", "Fetch or unpack it again"),
    (lambda whole: LFS, "is a git-lfs pointer", "Run git lfs pull"),
    # 21 is 64-bit PowerPC.
    (lambda whole: whole[:18] + b"\x15" + whole[19:], "another processor", "Use the SDK for this"),
]
# Root may read everything. In a user namespace with no capabilities it may not.
UNPRIVILEGED = ["unshare", "--user", "--map-user=1"]


@pytest.fixture
def sdk(tmp_path) -> Path:
    build_library(tmp_path / "sdk/lib/libcudart.so.13", "pinned")
    return tmp_path / "sdk"


def errors(cli, sdk, before=()) -> str:
    output = run([*before, cli, "doctor", "--json", f"--sdk={sdk}"], fails=True).stdout
    found = [each for each in json.loads(output)["findings"] if each["severity"] == "error"]
    return " ".join(f"{each['message']} {each['remedy']}" for each in found)


@pytest.mark.parametrize(("damage", "cause", "remedy"), DAMAGE)
def test_the_damage_is_named(cli, probe, sdk, damage, cause, remedy):
    library = build_library(sdk / "lib/libcublasLt.so.13", "pinned")
    needing = build_library(sdk.parent / "libcublas.so.13", "pinned", needs=[library])
    library.write_bytes(damage(library.read_bytes()))
    asked = report([*launcher(cli, sdk), probe, "libcublasLt.so.13"])
    messages = [asked.answers[0], asked.stderr, errors(cli, sdk)]
    needing.rename(sdk / "lib" / needing.name)
    messages.append(refusal([*launcher(cli, sdk), "true"]))
    for message in messages:
        (line,) = message.splitlines()
        assert all(part in line for part in (str(library), cause, remedy))


def test_links_to_folders_are_followed_but_not_in_circles(cli, probe, sdk, tmp_path):
    build_library(tmp_path / "elsewhere/libcublas.so.13", "linked")
    (sdk / "lib64").symlink_to(tmp_path / "elsewhere")
    (sdk / "lib/up").symlink_to("..")
    (tmp_path / "elsewhere/back").symlink_to(sdk)
    assert report([*launcher(cli, sdk), probe, "libcublas.so.13"]).answers == ["linked"]


@pytest.mark.parametrize("closed", ["extras", "extras/libcupti.so.13"])
def test_what_cannot_be_read_is_named(cli, probe, sdk, closed):
    build_library(sdk / "extras/libcupti.so.13", "pinned")
    write_files(sdk, {"lib/libunrelated.so.1": "", "notes": ""})
    for name in (closed, "lib/libunrelated.so.1", "notes"):
        (sdk / name).chmod(0)
    asked = report([*UNPRIVILEGED, *launcher(cli, sdk), probe, "libcudart.so.13"])
    assert asked.answers == ["pinned"]
    for message in (asked.stderr, errors(cli, sdk, UNPRIVILEGED)):
        assert f"{sdk / closed} " in message
        assert "Correct its permissions" in message
    (sdk / closed).chmod(0o700)


def test_1200_nested_folders(cli, probe, sdk):
    run(["mkdir", "-p", os.path.join(sdk, *"d" * 1200)])
    try:
        assert report([*launcher(cli, sdk), probe, "libcudart.so.13"]).answers == ["pinned"]
    finally:
        # pytest's own way to remove them recurses too deep.
        run(["rm", "-r", sdk / "d"])


def test_a_script_with_no_first_line_runs_as_in_a_shell(cli, sdk, tmp_path):
    script = write_files(tmp_path, {"script": 'echo "$1" "$CUDA_HOME"\n'}) / "script"
    script.chmod(0o755)
    assert run([*launcher(cli, sdk), script, "a b"]).stdout == f"a b {sdk}\n"
    script.write_bytes(b"\0\1\2")
    assert "can't start" in refusal([*launcher(cli, sdk), script])
