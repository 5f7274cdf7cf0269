import sys
from pathlib import Path

import pytest

from support.commands import run
from toolbox import debian


@pytest.fixture(scope="module")
def on_sids_glibc(tmp_path_factory) -> list[object]:
    """The start of a command. sid's libraries need a newer glibc than a stable release has."""
    folder = tmp_path_factory.mktemp("glibc")
    for part in ("lists/partial", "cache", "parts"):
        (folder / part).mkdir(parents=True)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "sources.list").write_text(f"deb [signed-by={keyring}] {debian.mirror()} sid main\n")
    apt = [
        "apt-get",
        f"-oDir::Etc::SourceList={folder}/sources.list",
        f"-oDir::Etc::SourceParts={folder}/parts",
        f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}/cache",
    ]
    run([*apt, "update"])
    run([*apt, "download", "libc6/sid"], cwd=folder)
    run(["dpkg", "-x", *folder.glob("libc6_*.deb"), folder])
    libraries = folder / "usr/lib/x86_64-linux-gnu"
    return [
        "unshare",
        "-rm",
        sys.executable,
        Path(__file__).parent / "real_rocm/with_glibc.py",
        libraries,
    ]
