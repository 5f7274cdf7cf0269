"""Keeps the plans of `gpu-runfiles run`, since making one takes a fifth of torch's import."""

import contextlib
import marshal
import os
import zlib
from typing import TypedDict, cast

from gpu_runfiles._commands import folders, walk
from gpu_runfiles._formats.plan import Plan
from gpu_runfiles._formats.table import Row


class SavedPlan(TypedDict):
    plan: Plan
    rows: list[Row]
    #: The path of each runfile that a launch asks for.
    paths: dict[str, str]
    warnings: list[str]
    seen: walk.Seen


def load(request: str) -> SavedPlan | None:
    """Returns the plan that was made for `request`, unless what it rests on has changed."""
    with contextlib.suppress(OSError, EOFError, TypeError, ValueError):
        with open(_path(request), "rb") as file:
            checksum, content = file.read(4), file.read()
        if checksum == _checksum(content):
            made_for, saved = marshal.loads(content)
            if made_for == request and walk.is_unchanged(saved["seen"]):
                return cast(SavedPlan, saved)
    return None


def save(request: str, saved: SavedPlan) -> None:
    """Without a cache that can be written, each launch plans."""
    content = marshal.dumps((request, dict(saved)), 2)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(_path(request)), exist_ok=True)
        # In place: a reader that meets half a file fails its checksum, and no draft stays behind.
        with open(_path(request), "wb") as file:
            file.write(_checksum(content) + content)


def _path(request: str) -> str:
    return f"{folders.cache()}/plans/{_checksum(ascii(request).encode()).hex()}"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "big")
