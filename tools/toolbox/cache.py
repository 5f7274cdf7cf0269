"""Folders in the user's cache, built once whoever asks and however often they are cut off."""

import contextlib
import fcntl
import functools
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

_held_locks: list[int] = []


class SetupError(Exception):
    """A set-up step failed; the message says which."""


@contextlib.contextmanager
def reporting_errors() -> Iterator[None]:
    """Ends the script with one message, and no traceback, when set-up fails."""
    try:
        yield
    except (SetupError, OSError) as error:
        problem = f"{sys.argv[0]}: {error}\n{_note_on_space()}"
        sys.exit(f"{problem}Fix that and run it again; finished steps are kept.")
    except KeyboardInterrupt:
        sys.exit(130)


def _note_on_space() -> str:
    """Some steps, such as venv, don't pass on that the disk is full."""
    with contextlib.suppress(OSError):
        if (megabytes := shutil.disk_usage(root()).free // 10**6) < 100:
            return f"The disk of {root()} has only {megabytes} MB free. XDG_CACHE_HOME moves it.\n"
    return ""


def say(message: str) -> None:
    print(f"[set-up] {message}", file=sys.stderr, flush=True)


@functools.cache
def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpu_runfiles"


def folder(name: str, recipe: str, title: str, build: Callable[[Path], None]) -> Path:
    """Returns the folder that `build` fills, building it first unless it is complete.

    Virtual environments and conda prefixes hold their own path, so they can't be built aside and
    renamed. A stamp, written last, tells a whole folder from an interrupted one.
    """
    path = root() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    stamp = path / ".complete"
    if stamp.exists():
        return path
    root().mkdir(parents=True, exist_ok=True)
    with _locked(path.with_name(path.name + ".lock"), title):
        if not stamp.exists():
            say(f"installing {title} in {path}")
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
            build(path)
            stamp.touch()
    return path


@contextlib.contextmanager
def _locked(path: Path, title: str) -> Iterator[None]:
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another process that is installing {title}")
            fcntl.flock(file, fcntl.LOCK_EX)
        _held_locks.append(file.fileno())
        try:
            yield
        finally:
            _held_locks.pop()


def run(command: Sequence[str | Path], cwd: Path | None = None) -> str:
    """Runs one step and returns its output, which is shown only if it fails."""
    # The step inherits our locks: if we alone are killed, it is still writing to the folder.
    step = subprocess.run(
        command,
        cwd=cwd,
        pass_fds=_held_locks,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if step.returncode:
        said = (
            f"{step.stdout}{step.stderr}"
            or f"It printed nothing, and ended with {step.returncode}."
        )
        raise SetupError(f"{shlex.join(map(str, command))} failed:\n{said}")
    return step.stdout


def python_with(name: str, requirements: Sequence[str]) -> Path:
    """Returns the interpreter of a virtual environment that has `requirements`."""

    def build(path: Path) -> None:
        run([sys.executable, "-m", "venv", path])
        run([path / "bin/python", "-m", "pip", "install", *requirements])

    # The interpreter is part of the recipe, since the environment only links to it.
    recipe = " ".join([sys.base_prefix, sys.version, *requirements])
    return folder(name, recipe, f"Python packages for {name}", build) / "bin/python"


def development_python() -> Path:
    return python_with("tests", (REPOSITORY / "tools/requirements-dev.txt").read_text().split())
