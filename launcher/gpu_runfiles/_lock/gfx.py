"""Tells from a package's name which AMD architecture it is for."""

import re
from collections.abc import Iterable

from gpu_runfiles._formats.architectures import GFX_FAMILY
from gpu_runfiles._formats.errors import UserError


class Architectures:
    """Chooses among one SDK's packages, and remembers which architectures were on offer."""

    def __init__(self, wanted: tuple[str, ...]) -> None:
        self.wanted = wanted
        self._offered: set[str] = set()

    def keeps(self, name: str) -> bool:
        named = GFX_FAMILY.findall(name.lower())
        self._offered.update(named)
        return not (named and self.wanted) or any(_covers(named, each) for each in self.wanted)

    def require_packages(self, sdk: str, locked: Iterable[str]) -> None:
        offered = self._offered.union(*(GFX_FAMILY.findall(name.lower()) for name in locked))
        missing = [each for each in self.wanted if not _covers(offered, each)]
        if offered and missing:
            raise UserError(
                f"the SDK {sdk} has no packages for {', '.join(missing)}. It has them for"
                f" {', '.join(sorted(offered))}. Change `gfx`, or add the packages."
            )


def _covers(named: Iterable[str], architecture: str) -> bool:
    return any(re.fullmatch(name[3:].replace("x", "."), architecture[3:]) for name in named)
