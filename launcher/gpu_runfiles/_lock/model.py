"""What gpu.yaml asks for, and what a resolver answers."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock.document import suggest
from gpu_runfiles._lock.gfx import Architectures
from gpu_runfiles._lock.progress import say


class Platform(NamedTuple):
    """One platform's names in each ecosystem."""

    name: str
    machine: str
    conda: str
    debian: str
    redist: str


PLATFORMS = {
    platform.name: platform
    for platform in (
        Platform("linux-x86_64", "x86_64", "linux-64", "amd64", "linux-x86_64"),
        # NVIDIA's own linux-aarch64 is for Jetson boards.
        Platform("linux-aarch64", "aarch64", "linux-aarch64", "arm64", "linux-sbsa"),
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
    version: str = ""
    variant: str = ""
    suite: str = ""
    components: tuple[str, ...] = ()
    file: str = ""
    python: str = ""
    sha256: str = ""

    @property
    def mirror_variable(self) -> str:
        return "GPU_RUNFILES_MIRROR_" + re.sub(r"\W", "_", self.name).upper()

    @property
    def mirror(self) -> str:
        return os.environ.get(self.mirror_variable, "").strip().rstrip("/")

    @property
    def folder(self) -> str:
        """The address that the mirror stands for, if gpu.yaml gives it."""
        if self.kind == "archive":
            return self.url.partition("?")[0].rpartition("/")[0]
        return self.url or self.channel

    def address_of(self, path: str) -> str:
        """Returns where to read a file now."""
        if not (self.mirror or self.folder):
            raise UserError(
                f"the source {self.name} has no address. Add `url`, or set {self.mirror_variable}."
            )
        return f"{self.mirror or self.folder}/{path}"

    def recorded_url(self, path: str) -> str:
        """Returns where a lock says that a file is. A mirror is one site's own affair."""
        return f"{self.folder}/{path}" if self.folder else ""


@dataclass(frozen=True)
class Sdk:
    name: str
    sources: tuple[Source, ...]
    gfx: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """What a resolver is asked."""

    #: One source, or all the apt sources of an SDK.
    sources: tuple[Source, ...]
    platform: Platform
    gfx: Architectures
    #: Earlier pins. A package among them that is still needed has to keep its version.
    held: tuple[Archive, ...] = ()


@dataclass(frozen=True)
class Requirements:
    platforms: tuple[Platform, ...]
    sdks: tuple[Sdk, ...]


def report_idle_exclusions(exclude: Collection[str], needed: Collection[str]) -> None:
    # No error, since a dependency may exist on one platform only.
    for name in sorted(set(exclude).difference(needed)):
        say(f"  Nothing needs the excluded {name}.{suggest(name, needed)}")


def select(
    archives: Collection[Archive],
    wanted: Iterable[str],
    exclude: Collection[str],
    gfx: Architectures,
) -> list[Archive]:
    """Returns the wanted archives and all that they depend on, short of the unwanted ones."""
    report_idle_exclusions(exclude, {archive.name for archive in archives})
    unreached = {archive.name: archive for archive in archives if archive.name not in exclude}
    reached = []
    names = list(wanted)
    while names:
        if (archive := unreached.pop(names.pop(), None)) and gfx.keeps(archive.name):
            reached.append(archive)
            names += archive.depends
    return reached
