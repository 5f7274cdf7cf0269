"""Asks the loader's own C code, built with ASan and UBSan. A character stands for one byte."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.commands import REPOSITORY, run

_LOADER = REPOSITORY / "launcher/loader"


class Harness:
    """loader_harness.c lists the commands."""

    def __init__(self, process: subprocess.Popen) -> None:
        self._process = process

    def ask(self, *words: str) -> str:
        self._process.stdin.write("".join(f"{word}\0" for word in words).encode("latin-1"))
        self._process.stdin.flush()
        answer = b""
        while not answer.endswith(b"\0"):
            more = self._process.stdout.read1()
            assert more, f"ended with {self._process.wait()} on {words!r:.2000}"
            answer += more
        return answer[:-1].decode("latin-1")


@contextlib.contextmanager
def running_in(folder: Path) -> Iterator[Harness]:
    sources = [path for path in _LOADER.glob("*.c") if path.name != "audit.c"]
    flags = ["-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    # Older ASan runtimes can collide with a program that the kernel places at random.
    flags += ["-no-pie", "-Wl,--wrap=system_allocate,--wrap=system_read_file", f"-I{_LOADER}"]
    run(["cc", *flags, Path(__file__).with_suffix(".c"), *sources, "-o", folder / "harness"])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([folder / "harness"], cwd=folder, **pipes) as process:
        yield Harness(process)
