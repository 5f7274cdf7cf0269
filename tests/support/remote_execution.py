"""A Remote Execution API server on loopback: BuildGrid, with BuildBox's workers.

BuildBox can serve execution alone, but not in version 2.0 of the API, the only one of Bazel 7.
"""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pytest

from support.commands import run
from toolbox import cache, debian

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# Later ones need PostgreSQL.
_BUILDGRID = "buildgrid==0.2.53"

_SERVER_YAML = """
server: [!channel {{address: "127.0.0.1:{port}", insecure-mode: true}}]
thread-pool-size: 100
# With no database named, it makes a temporary one, tables and all.
connections: [!sql-connection &sql {{connection-string: "", connection-timeout: 60}}]
storages: [!disk-storage &storage {{path: storage}}]
caches: [!lru-action-cache &cache {{storage: *storage, max-cached-refs: 1000}}]
schedulers:
  - !sql-scheduler &scheduler
    sql: *sql
    storage: *storage
    action-cache: *cache
    property-set: !dynamic-property-set {{match-property-keys: [Pool]}}
instances:
  - name: ""
    services:
      - !action-cache {{cache: *cache}}
      - !bytestream {{storage: *storage}}
      - !cas {{storage: *storage}}
      - !execution {{scheduler: *scheduler}}
"""


def _unpack_buildbox(path: Path) -> None:
    """Only Debian's testing suite has it, so it comes with that suite's libraries, libc too."""
    state = path / "apt"
    for part in ("lists/partial", "cache/archives/partial", "parts"):
        (state / part).mkdir(parents=True)
    source = f"deb [signed-by={_KEYRING}] {debian.mirror()} testing main\n"
    (state / "sources.list").write_text(source)
    (state / "nothing_installed").touch()
    apt = [
        "apt-get",
        f"-oDir::Etc::SourceList={state}/sources.list",
        f"-oDir::Etc::SourceParts={state}/parts",
        f"-oDir::State::Lists={state}/lists",
        f"-oDir::State::status={state}/nothing_installed",
        f"-oDir::Cache={state}/cache",
    ]
    cache.run([*apt, "update"])
    cache.run([*apt, "install", "--yes", "--download-only", "--no-install-recommends", "buildbox"])
    for archive in state.glob("cache/archives/*.deb"):
        cache.run(["dpkg", "-x", archive, path])
    shutil.rmtree(state)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def _running(command: Sequence[object], folder: Path) -> Iterator[subprocess.Popen]:
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(list(map(str, command)), cwd=folder, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def server(folder: Path) -> Iterator[int]:
    """Yields the port of a server that gives each action to a worker of its `Pool`."""
    if not debian.is_this_system():
        pytest.skip("the workers are taken from Debian")
    if run(["sh", "-c", "unshare -rm true"], fails=None).returncode:
        pytest.skip("unshare can't make a mount namespace here")
    bgd = cache.python_with("buildgrid", [_BUILDGRID]).with_name("bgd")
    port = _free_port()
    (folder / "server.yaml").write_text(_SERVER_YAML.format(port=port))
    with _running([bgd, "server", "start", "server.yaml"], folder) as process:
        while not _is_listening(port):
            assert process.poll() is None, "BuildGrid ended before it listened"
            time.sleep(0.1)
        yield port


def worker(
    folder: Path, port: int, pool: str, hidden: Sequence[Path], mounts: Mapping[Path, Path]
) -> contextlib.AbstractContextManager:
    """Runs a worker that stages every input as a copy, under `folder`.

    To it, the `hidden` folders are empty, and each key of `mounts` holds its value's files.
    """
    installed = cache.folder("buildbox", "testing", "BuildBox from Debian", _unpack_buildbox)
    # It gets a second place, since the one that it is installed in may be hidden.
    buildbox = folder / "buildbox"
    buildbox.mkdir()
    (linker,) = (
        buildbox / each.relative_to(installed) for each in installed.glob("usr/lib/*/ld-linux-*")
    )

    def shell(*words: object) -> str:
        return shlex.join(map(str, words))

    def start(program: str) -> str:
        path = buildbox / "usr/bin" / program
        return shell("exec", linker, "--library-path", linker.parent, path) + ' "$@"'

    runner = folder / "runner"
    runner.write_text(f"#!/bin/sh\n{start('buildbox-run-hosttools')}\n")
    runner.chmod(0o755)
    steps = [
        *(
            shell("mount", "--bind", files, at)
            for at, files in {buildbox: installed, **mounts}.items()
        ),
        *(shell("mount", "-t", "tmpfs", "none", path) for path in hidden),
        start("buildbox-worker"),
    ]
    flags = [
        f"--remote=http://127.0.0.1:{port}",
        f"--platform=Pool={pool}",
        f"--buildbox-run={runner}",
        "--runner-arg=--disable-localcas",
        "--log-level=error",
    ]
    return _running(["unshare", "-rm", "sh", "-c", " && ".join(steps), "sh", *flags, pool], folder)
