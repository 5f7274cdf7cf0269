"""Prepares `sys.executable` for the Pythons that start under `gpu-runfiles run`."""

import contextlib
import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from gpu_runfiles._commands import folders
from gpu_runfiles._formats import stub


def is_python(program: str) -> bool:
    return bool(re.fullmatch(r"python[\d.]*t?", os.path.basename(program)))


def folder(launcher: Sequence[str]) -> str:
    """Returns a folder with a stub that starts `launcher`, and lacks only the interpreter's path.

    _launch/site/_gpu_runfiles_mirror.py adds that.
    """
    blank = Path(folders.PACKAGE, stub.FILE_NAME).read_bytes()
    name = f"{zlib.crc32(stub.configured(blank, stub.words(*launcher))):08x}"
    with contextlib.suppress(OSError):
        return _with_stub(f"{folders.cache()}/interpreters/{name}", blank, launcher)
    import tempfile  # Few launches come here.

    with contextlib.suppress(OSError):
        return _with_stub(tempfile.mkdtemp(prefix="gpu_runfiles."), blank, launcher)
    return ""


def _with_stub(path: str, blank: bytes, launcher: Sequence[str]) -> str:
    if os.path.exists(f"{path}/{stub.FILE_NAME}"):
        return path
    # A child with an environment of its own would not find this cache.
    options = [f"caches={os.path.dirname(folders.cache())}", f"interpreters={path}"]
    settings = [("is_sys_executable", ""), *stub.words(*launcher, *options, "--"), ("handover", "")]
    os.makedirs(path, exist_ok=True)
    draft = Path(path, f"{os.uname().nodename}.{os.getpid()}")
    draft.write_bytes(stub.configured(blank, settings))
    draft.replace(f"{path}/{stub.FILE_NAME}")
    return path
