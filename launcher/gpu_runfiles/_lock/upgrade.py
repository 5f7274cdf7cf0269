"""Which pins an upgrade may move, and which have moved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gpu_runfiles._formats import lockfile
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive, Json
from gpu_runfiles._formats.names import wheel_name
from gpu_runfiles._lock.document import suggest


@dataclass(frozen=True)
class Upgrade:
    """With neither field, nothing is upgraded."""

    everything: bool = False
    packages: Sequence[str] = ()

    def frees(self, archive: Archive) -> bool:
        named = map(wheel_name, self.packages)
        return self.everything or wheel_name(archive.name) in named

    def held(self, archives: Iterable[Archive]) -> tuple[Archive, ...]:
        """Returns the pins that must stay when their source is resolved again."""
        return tuple(each for each in archives if self.packages and not self.frees(each))

    def require_pinned(self, lock: Json) -> None:
        pinned = {
            wheel_name(archive.name): archive.name
            for pins in lockfile.all_pins(lock)
            for archive in lockfile.archives_of(pins)
        }
        for name in self.packages:
            if wheel_name(name) not in pinned:
                hint = suggest(name.lower(), pinned.values())
                raise UserError(
                    f"the lock has no package {name} to upgrade.{hint} Give a name alone. To add a"
                    " package or to choose its version, edit gpu.yaml and lock without the flag."
                )


def held_back(chosen: Sequence[Archive], newest: Sequence[Archive], upgrade: Upgrade) -> list[str]:
    """Returns a sentence for each named package that would be newer if other pins could move."""
    versions = {archive.name: archive.version for archive in chosen}
    behind = [each for each in newest if versions.get(each.name, each.version) != each.version]
    others = ", ".join(each.name for each in behind if not upgrade.frees(each))
    return [
        f"{each.name} is held at {versions[each.name]}: {each.version} needs other pins to move."
        f" Use --upgrade, or add --upgrade-package for those of these that it needs: {others}."
        for each in behind
        if upgrade.frees(each) and others
    ]


def moves(old: Json, new: Json) -> Iterator[str]:
    """Describes each pin that differs, for the SDKs and platforms that both locks have."""
    for sdk, record in new["sdks"].items():
        for platform in record["platforms"]:
            before = lockfile.archives_for(old, sdk, platform)
            after = lockfile.archives_for(new, sdk, platform)
            for name in sorted(before.keys() | after.keys()) if before else ():
                if move := _move(before.get(name), after.get(name)):
                    yield f"{sdk} ({platform}): {name} {move}"


def _move(old: Archive | None, new: Archive | None) -> str:
    if old and new:
        if old.version != new.version:
            return f"{old.version} -> {new.version}"
        return f"{old.version} -> another file of that version" * (old.sha256 != new.sha256)
    return f"{new.version} added" if new else f"{old.version} removed" if old else ""
