"""Finds GPU wheels that are broken where each wheel has a folder of its own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gpu_runfiles._formats.plan import Inventory, NeedsSitePackages
from gpu_runfiles._vendors import LAYOUTS

_REMEDY = (
    "Install the wheels together: add `build"
    " --@rules_python//python/config_settings:venvs_site_packages=yes` to .bazelrc."
)
_WORDS = [word for layout in LAYOUTS for word in layout.wheel_words]


class Wheel(NamedTuple):
    """As plan.bzl describes it."""

    name: str
    version: str
    is_gpu: bool
    #: Its folders in site-packages, each with whether it brings an `__init__.py` there.
    top_folders: Mapping[str, bool]

    @property
    def is_for_gpus(self) -> bool:
        return self.is_gpu or any(word in self.name for word in _WORDS)


def needs(wheels: Sequence[Wheel], inventory: Inventory) -> list[NeedsSitePackages]:
    causes = {
        wheel.name: f"{wheel.name} needs its file {file}, which Python reads only in site-packages."
        for wheel in wheels
        if wheel.is_for_gpus and (file := inventory["path_files"].get(wheel.name))
    }
    owners: dict[str, dict[str, Wheel]] = {}
    for wheel in wheels:
        for folder in wheel.top_folders:
            owners.setdefault(folder, {})[wheel.name] = wheel
    for folder, sharing in sorted(owners.items()):
        for_gpus = [name for name, wheel in sharing.items() if wheel.is_for_gpus]
        if len(sharing) > 1 and for_gpus and not _is_namespace(folder, list(sharing.values())):
            together = " and ".join(sorted(sharing))
            causes.setdefault(
                for_gpus[0], f"{together} share the folder {folder}, and each sees only its part."
            )
    return [
        NeedsSitePackages(origin=name, message=message, remedy=_REMEDY)
        for name, message in causes.items()
    ]


def _is_namespace(folder: str, wheels: Sequence[Wheel]) -> bool:
    """Python joins its parts. Where all have an `__init__.py`, that is the kind that does so."""
    return folder.isidentifier() and len({wheel.top_folders[folder] for wheel in wheels}) == 1
