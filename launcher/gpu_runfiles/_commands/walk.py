"""Lists the files of unpacked SDKs, and later tells whether they have changed."""

import os
from collections.abc import Iterator, Mapping

Stamp = tuple[int, int, int] | None
#: For each path, its stamp, and for a folder the names in it that matter.
Seen = dict[str, tuple[Stamp, str | None]]


class Walker:
    def __init__(self) -> None:
        self.unreadable: list[str] = []
        self.seen: Seen = {}

    def watch(self, path: str) -> None:
        """Call it before reading the file, so that a change meanwhile is noticed too."""
        self.seen[path] = _stamp(path), None

    def files(self, top: str) -> Iterator[tuple[str, str]]:
        """Links to folders are followed, but to each folder only once, and never to one above."""
        pending, followed = [top], set()
        while pending:
            folder = pending.pop()
            try:
                stamp, entries = _stamp(folder), _entries(folder)
            except OSError as error:
                self.unreadable.append(f"the folder {folder[:200]} can't be read: {error.strerror}")
                continue
            self.seen[folder] = stamp, _summary(entries)
            for entry in entries:
                if entry.is_symlink() or _may_be_read(entry.name):
                    self.watch(entry.path)
                # A link that leads nowhere must be neither read nor exported.
                if os.path.isfile(entry) if entry.is_symlink() else entry.is_file():
                    yield entry.path[len(top) + 1 :], entry.path
                elif os.path.isdir(entry):
                    if entry.is_symlink():
                        real = os.path.realpath(entry)
                        here = os.path.realpath(folder)
                        if real in followed or os.path.commonpath([here, real]) == real:
                            continue
                        followed.add(real)
                    pending.append(entry.path)


def is_unchanged(seen: Mapping[str, tuple[Stamp, str | None]]) -> bool:
    """A folder's stamp also changes when Python adds bytecode to it, so its names decide."""
    try:
        return all(
            _stamp(path) == stamp or (names is not None and _summary(_entries(path)) == names)
            for path, (stamp, names) in seen.items()
        )
    except OSError:
        return False


def _may_be_read(name: str) -> bool:
    """Of all other files, a plan knows only the name."""
    return ".so" in name or name.endswith(".json") or name in ("METADATA", "RECORD")


def _stamp(path: str) -> Stamp:
    """Unlike the time of modification, that of change can't be set, as tar and rsync do."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        found = [one for one in listing if not one.name.endswith((".py", ".pyi", "__pycache__"))]
    return sorted(found, key=lambda entry: entry.name)


def _summary(entries: list[os.DirEntry[str]]) -> str:
    return "\0".join(one.name + "/" * one.is_dir(follow_symlinks=False) for one in entries)
