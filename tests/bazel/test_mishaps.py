"""A fetch is killed or runs out of space at each of its steps, and the next one recovers."""

import os
import queue
import random
import select
import shutil
import signal
import threading
from pathlib import Path

import pytest

from support.bazel import BAZEL
from support.commands import run
from support.mishaps import PATIENCE_SECONDS, killed_afterwards, small_disk, stalling
from support.packages import tarball

MB = 1_000_000

# For each script: does a part of its work, opens the pipe, and fails once that is closed.
HALTING = {
    "unpack.py": '{ head -c 1000000 "$4"; cat "$GATE"; } | "$REAL" "$1" "$2" "$3" /dev/stdin "$5"',
    "assemble.py": '"$REAL" "$@"; cat "$GATE"; exit 1',
}


def bazel(workspace, disk) -> list[object]:
    return [*disk.enter(workspace.folder), *BAZEL, f"--output_base={workspace.output_base}"]


@pytest.fixture(scope="module")
def disk(workspace):
    with small_disk(workspace.output_base / "external") as made:
        try:
            yield made
        finally:
            # The server lives in the namespace, and can't expunge a mount point.
            run([*made.enter(), "umount", "--lazy", made.folder])


def opened_by_its_reader(pipe: Path):
    """Like open(pipe, "w"), but fails in the end if the step is never reached."""
    opened = queue.Queue()
    threading.Thread(target=lambda: opened.put(pipe.open("w")), daemon=True).start()
    return opened.get(timeout=PATIENCE_SECONDS)


class Fetch:
    """Builds an SDK of one new archive, with the external repositories on the small disk."""

    def __init__(self, workspace, disk, site, seed):
        generator = random.Random(seed)
        self.files = {f"share/{n % 5}/{n}": generator.randbytes(20_000) for n in range(100)}
        (site.folder / "sdk.tar").write_bytes(tarball(self.files))
        workspace.lock(f"sdks: {{sdk: {{sources: {{kind: archive, url: '{site.url}/sdk.tar'}}}}}}")
        # Checking the lock against it would fetch wheels, and these tests count on one archive.
        (workspace.folder / "gpu.yaml").unlink()
        self.workspace, self.disk = workspace, disk
        self.command = [*bazel(workspace, disk), "build", "@sdk"]

    def kill_server(self) -> None:
        server = os.pidfd_open(
            int((self.workspace.output_base / "server/server.pid.txt").read_text())
        )
        signal.pidfd_send_signal(server, signal.SIGKILL)
        select.select([server], [], [])
        os.close(server)

    def check_recovery(self) -> None:
        run(self.command)
        (root,) = self.disk.outside(self.disk.folder).glob("[!@]*[~+]sdk.linux-x86_64")
        found = {str(path.relative_to(root)): path.read_bytes() for path in root.glob("share/?/*")}
        assert found == self.files


@pytest.fixture
def fetch(workspace, disk, site, request) -> Fetch:
    disk.leave_free()
    return Fetch(workspace, disk, site, request.node.name)


def test_out_of_space_at_each_step(fetch, disk):
    # What Bazel needs for itself comes first.
    run([*fetch.command[:-2], "build", "@gpu_runfiles//third_party/fetch:_linux-x86_64"])
    disk.leave_free(3 * MB)
    full_cache = run([*fetch.command, f"--repository_cache={disk.folder}/cache"], fails=True)
    assert "repository cache can't be written" in full_cache.stderr
    steps = [
        ({"size": MB}, "Can't fetch sdk"),
        ({"size": 3 * MB}, "Can't unpack sdk.tar"),
        ({"files": 160}, "Can't assemble the archives"),
    ]
    for free, failure in steps:
        disk.leave_free(**free)
        message = run(fetch.command, fails=True).stderr
        assert failure in message
        assert "No space left on device" in message
    disk.leave_free()
    fetch.check_recovery()


def test_killed_at_each_step(fetch, site, tmp_path):
    with stalling(site, "sdk.tar") as stalled, killed_afterwards(fetch.command):
        assert stalled.wait(PATIENCE_SECONDS)
        fetch.kill_server()
    for program in HALTING:
        folder = tmp_path / program
        folder.mkdir()
        os.mkfifo(gate := folder / "gate")
        (folder / "python3").write_text(
            f"#!/bin/sh\nREAL={shutil.which('python3')} GATE={gate}\n"
            f'case "$2" in *{program}) ;; *) exec "$REAL" "$@" ;; esac\n{HALTING[program]}\n'
        )
        (folder / "python3").chmod(0o755)
        env = {"PATH": f"{folder}:{os.environ['PATH']}"}
        with killed_afterwards(fetch.command, env), opened_by_its_reader(gate):
            fetch.kill_server()
    fetch.check_recovery()
