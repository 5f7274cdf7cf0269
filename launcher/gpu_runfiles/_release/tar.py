"""Writes a tar file whose bytes depend only on its members' names and contents."""

import os
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gpu_runfiles._plan.scan import digest


class Link(NamedTuple):
    target: str


#: A symbolic link, or the path of a file to copy.
Member = Link | str

# 2000-01-01. Tools warn of the year 1970, and zip can't hold it.
_TIME = 946684800
# Modes differ with the checkout's umask, and a remote executor makes every input executable.
_MODE = 0o755

_GLANCE_BYTES = 1 << 12


def folders_of(names: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
    return folders


def write(output: str, members: Mapping[str, Member]) -> None:
    """A file with the content of an earlier one is stored as a hard link to it."""
    paths = {member for member in members.values() if isinstance(member, str)}
    sizes, contents = identify(paths)
    stored: dict[object, str] = {}
    # Unbuffered, since the kernel copies the contents.
    with open(output, "wb", buffering=0) as file:
        pending = bytearray()
        for name in sorted({*members, *folders_of(members)}):
            member = members.get(name)
            if member is None:
                pending += _header(name, tarfile.DIRTYPE)
            elif isinstance(member, Link):
                pending += _header(name, tarfile.SYMTYPE, link=member.target)
            elif not sizes[member]:
                pending += _header(name, tarfile.REGTYPE)
            elif (first := stored.setdefault(contents[member], name)) != name:
                pending += _header(name, tarfile.LNKTYPE, link=first)
            else:
                pending += _header(name, tarfile.REGTYPE, size=sizes[member])
                _flush(pending, file.fileno())
                _copy(member, sizes[member], file.fileno())
                pending += bytes(-sizes[member] % tarfile.BLOCKSIZE)
        pending += bytes(2 * tarfile.BLOCKSIZE)
        _flush(pending, file.fileno())


def identify(paths: Iterable[str]) -> tuple[dict[str, int], dict[str, object]]:
    """Returns each file's size, and a key that is equal for equal contents. It reads little."""
    sizes: dict[str, int] = {}
    inodes: dict[tuple[int, int], str] = {}
    first_names: dict[str, str] = {}
    for path in paths:
        status = os.stat(path)
        sizes[path] = status.st_size
        first_names[path] = inodes.setdefault((status.st_dev, status.st_ino), path)
    keys: dict[str, object] = {path: sizes[path] for path in inodes.values()}
    for most in (_GLANCE_BYTES, None):
        alike = defaultdict(list)
        for path, key in keys.items():
            alike[key].append(path)
        for key, group in alike.items():
            if len(group) > 1 and (most or sizes[group[0]] > _GLANCE_BYTES):
                keys |= {path: (key, digest(path, most)) for path in group}
    return sizes, {path: keys[first] for path, first in first_names.items()}


def _header(name: str, kind: bytes, *, size: int = 0, link: str = "") -> bytes:
    info = tarfile.TarInfo(name)
    info.type, info.size, info.linkname, info.mode, info.mtime = kind, size, link, _MODE, _TIME
    return info.tobuf(tarfile.GNU_FORMAT)


def _flush(pending: bytearray, output: int) -> None:
    while pending:
        del pending[: os.write(output, pending)]


def _copy(path: str, size: int, output: int) -> None:
    with open(path, "rb", buffering=0) as file:
        while size:
            sent = os.sendfile(output, file.fileno(), None, size)
            if not sent:
                raise OSError(f"{path} changed while it was being packed. Build again.")
            size -= sent
