"""What gpu.yaml asks for, and what a resolver answers."""

import os
import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gpu_runfiles._lock.document import suggest


class Platform(NamedTuple):
    """One platform's names in each ecosystem."""

    name: str
    machine: str
    conda: str


PLATFORMS = {
    platform.name: platform
    for platform in (
        Platform("linux-x86_64", "x86_64", "linux-64"),
        Platform("linux-aarch64", "aarch64", "linux-aarch64"),
    )
}


@dataclass(frozen=True)
class Source:
    kind: str
    name: str
    #: The file and line that define it, for messages.
    where: str
    packages: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    url: str = ""
    channel: str = ""

    @property
    def mirror_variable(self) -> str:
        return "GPU_RUNFILES_MIRROR_" + re.sub(r"\W", "_", self.name).upper()

    @property
    def mirror(self) -> str:
        return os.environ.get(self.mirror_variable, "").strip().rstrip("/")


@dataclass(frozen=True)
class Sdk:
    name: str
    sources: tuple[Source, ...]


@dataclass(frozen=True)
class Wishes:
    platforms: tuple[Platform, ...]
    sdks: tuple[Sdk, ...]


@dataclass(frozen=True)
class Archive:
    name: str
    version: str
    #: The name of the source, which is also that of its mirror.
    source: str
    #: How to unpack it: "whl", "conda", "tar.bz2" and so on.
    type: str
    #: Where it is, under the source's address.
    path: str
    sha256: str
    url: str = ""
    license: str = ""
    depends: tuple[str, ...] = ()


def select(
    archives: Collection[Archive], wanted: Iterable[str], exclude: Collection[str]
) -> list[Archive]:
    """Returns the wanted archives and all that they depend on, short of the excluded ones."""
    resolved = {archive.name for archive in archives}
    # No error, since a dependency may exist on one platform only.
    for name in sorted(set(exclude) - resolved):
        print(f"  Nothing needs the excluded {name}.{suggest(name, resolved)}", file=sys.stderr)
    unreached = {archive.name: archive for archive in archives if archive.name not in exclude}
    reached = []
    names = list(wanted)
    while names:
        if archive := unreached.pop(names.pop(), None):
            reached.append(archive)
            names += archive.depends
    return reached
