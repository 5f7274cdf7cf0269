"""Stages a full disk and a kill, each at a point that the test chooses."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.commands import clean_environment, run
from support.server import Site

#: Only a test that has already failed waits this long.
PATIENCE_SECONDS = 300


@dataclass
class Disk:
    """A tmpfs in a mount namespace, which only commands that start with `enter()` see."""

    folder: Path
    holder: int

    def enter(self, cwd: Path | str = "/") -> list[object]:
        namespace = ["nsenter", f"--target={self.holder}", "--user", "--mount"]
        return [*namespace, "--preserve-credentials", "env", f"--chdir={cwd}"]

    def outside(self, path: Path) -> Path:
        """Returns the name by which this process reaches a path on the disk."""
        return Path(f"/proc/{self.holder}/root{path}")

    def leave_free(self, size: int = 1 << 30, files: int = 1 << 20) -> None:
        now = os.statvfs(self.outside(self.folder))
        size += (now.f_blocks - now.f_bfree) * now.f_frsize
        files += now.f_files - now.f_ffree
        options = f"remount,size={size},nr_inodes={files}"
        run([*self.enter(), "mount", "-t", "tmpfs", "-o", options, "none", self.folder])


@contextlib.contextmanager
def small_disk(folder: Path) -> Iterator[Disk]:
    folder.mkdir(parents=True)
    script = 'mount -t tmpfs none "$0" && echo mounted && exec cat'
    command = ["sh", "-c", 'exec unshare -rm sh -c "$0" "$1"', script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("unshare can't make a mount namespace here")
        yield Disk(folder, holder.pid)


@contextlib.contextmanager
def stalling(site: Site, ending: str) -> Iterator[threading.Event]:
    """Sends half of the file whose name has that ending, sets the event, and sends no more."""
    stalled, over = threading.Event(), threading.Event()

    def send_half(request) -> bool:
        if not request.path.endswith(ending):
            return False
        content = Path(request.translate_path(request.path)).read_bytes()
        request.send_response(200)
        request.send_header("Content-Length", str(len(content)))
        request.end_headers()
        request.wfile.write(content[: len(content) // 2])
        stalled.set()
        return over.wait()

    before, site.intercept = site.intercept, send_half
    try:
        yield stalled
    finally:
        site.intercept = before
        over.set()


@contextlib.contextmanager
def killed_afterwards(command: Sequence[object], env=None, **options) -> Iterator[None]:
    """Runs a command during the block, and then kills it and its children."""
    environment = clean_environment() | {name: str(value) for name, value in (env or {}).items()}
    words = [str(word) for word in command]
    with subprocess.Popen(words, env=environment, start_new_session=True, **options) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
