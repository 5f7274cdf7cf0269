"""Writes a tar file whose bytes depend only on its members' names and contents."""

import filecmp
import os
import shutil
import tarfile
import zlib
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from gpu_runfiles._release import compression


class Link(NamedTuple):
    target: str


#: A symbolic link, or the path of a file to copy.
Member = Link | str


class Checksum(NamedTuple):
    size: int
    crc: int


# 1981-01-01. Tools warn of the year 1970, and zip can't hold it.
_EARLIEST = 347155200
# Up to 2015. tar warns of dates in the future.
_SECONDS = 2**30
# Modes differ with the checkout's umask, and a remote executor makes every input executable.
_MODE = 0o755

_CHUNK_BYTES = 1 << 20
_THREADS = 4


def folders_of(names: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
    return folders


def checksums(members: Iterable[Member]) -> dict[str, Checksum]:
    """Returns one for each path. A file with several names is read once."""
    inodes: dict[tuple[int, int], str] = {}
    first_names: dict[str, str] = {}
    large = []
    for path in {member for member in members if isinstance(member, str)}:
        status = os.stat(path)
        first_names[path] = inodes.setdefault((status.st_dev, status.st_ino), path)
        if first_names[path] == path and status.st_size > _CHUNK_BYTES:
            large.append(path)
    # Threads would only wait for each other on small files.
    with ThreadPoolExecutor(_THREADS) as pool:
        pending = pool.map(_checksum, large)
        found = {path: _checksum(path) for path in set(inodes.values()).difference(large)}
        found |= zip(large, pending, strict=True)
    return {path: found[first] for path, first in first_names.items()}


def _checksum(path: str) -> Checksum:
    size = crc = 0
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            size, crc = size + len(chunk), zlib.crc32(chunk, crc)
    return Checksum(size, crc)


def write(
    output: str, members: Mapping[str, Member], known: Mapping[str, Checksum] | None = None
) -> None:
    """A file with the content of an earlier one is stored as a hard link to it.

    A file's date is made from its content. rsync and Python take a file whose size and date are
    the same for unchanged, so with one date for all, they would keep an older release's.
    """
    known = known or checksums(members.values())
    stored: dict[Checksum, tuple[str, str]] = {}
    with compression.create(output) as stream:
        for name in sorted({*members, *folders_of(members)}):
            member = members.get(name)
            if member is None:
                stream.write(_header(name, tarfile.DIRTYPE))
                continue
            if isinstance(member, Link):
                stream.write(_header(name, tarfile.SYMTYPE, link=member.target))
                continue
            size, crc = known[member]
            first, original = stored.setdefault(known[member], (name, member))
            if size and first != name and _are_equal(original, member):
                stream.write(_header(name, tarfile.LNKTYPE, crc, link=first))
                continue
            stream.write(_header(name, tarfile.REGTYPE, crc, size))
            with open(member, "rb", buffering=0) as file:
                shutil.copyfileobj(file, stream, _CHUNK_BYTES)
                if file.tell() != size:
                    raise OSError(f"{member} changed while it was being packed. Build again.")
            stream.write(bytes(-size % tarfile.BLOCKSIZE))
        stream.write(bytes(2 * tarfile.BLOCKSIZE))


def _are_equal(path: str, other: str) -> bool:
    return os.path.samefile(path, other) or filecmp.cmp(path, other, shallow=False)


def _header(name: str, kind: bytes, crc: int = 0, size: int = 0, link: str = "") -> bytes:
    info = tarfile.TarInfo(name)
    info.type, info.size, info.linkname, info.mode = kind, size, link, _MODE
    info.mtime = _EARLIEST + crc % _SECONDS
    return info.tobuf(tarfile.GNU_FORMAT)
