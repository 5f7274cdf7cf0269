"""Plans for SDK folders and Python environments as they lie on this machine, with no Bazel."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gpu_runfiles._commands import folders, site_packages
from gpu_runfiles._commands.walk import Seen, Walker
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._launch.environment import ResolvedPlan
from gpu_runfiles._plan import merge, origins, planner
from gpu_runfiles._plan.scan import Scan
from gpu_runfiles._vendors import MERGED_ROOT


class Unpacked(NamedTuple):
    planned: planner.Planned
    #: The path of each runfile.
    paths: dict[str, str]
    seen: Seen

    def resolve(self, inherited: dict[str, str]) -> ResolvedPlan:
        plan, rows = self.planned.plan, self.planned.rows
        return ResolvedPlan(plan, rows, self.paths.__getitem__, folders.LOADER, inherited, {})


def plan(given: Sequence[str], allow_host: Sequence[str]) -> Unpacked:
    """With no folders `given`, plans for the wheels of this Python environment."""
    real, walker = folders.real(given), Walker()
    sites = [folder for folder in real if not given or _holds_wheels(folder)]
    sdks = [
        origins.Package(
            "sdk",
            f"sdk{index}",
            {f"sdk{index}/{name}": path for name, path in walker.files(folder)},
            folder,
        )
        for index, folder in enumerate(real)
        if folder not in sites
    ]
    installed = [site_packages.read(index, site, walker) for index, site in enumerate(sites)]
    wheels = {name: path for site in installed for name, path in site.files.items()}
    root = _merged_root(wheels)
    paths = {name: path for sdk in sdks for name, path in sdk.files.items()} | wheels | root

    # Installing another version of this package replaces the loader.
    loader_path, unreadable = folders.LOADER, walker.unreadable
    for path in (loader_path, *root.values()):
        walker.watch(path)
    if not os.path.exists(loader_path):
        raise UserError(f"{loader_path} is missing. Install the package with pip, which builds it.")
    planned = planner.make_plan(
        origins.sort(sdks, origins.wheels_among(wheels), [], root), allow_host, loader_path, Scan()
    )
    planned.inventory["overwritten"] = [each for site in installed for each in site.overwritten]
    planned.inventory["damaged"] |= {
        line: f"{line}. Correct its permissions, or move it out of the SDK" for line in unreadable
    }
    if not (planned.plan["exports"] or planned.inventory["skipped"] or unreadable):
        raise UserError(
            f"there is no CUDA or ROCm library in {' or '.join(given) or sys.prefix}."
            " Give --sdk the folder of an unpacked SDK, or install GPU wheels in this environment."
        )
    return Unpacked(planned, paths, walker.seen)


def _holds_wheels(folder: str) -> bool:
    # An SDK that Bazel assembled from wheels has their metadata too, beside its lib folder.
    names = os.listdir(folder)
    is_root = {"lib", "lib64", "targets"}.intersection(names)
    return (folders.has_wheel_metadata(folder) or MERGED_ROOT.parent in names) and not is_root


def _merged_root(wheels: Mapping[str, str]) -> dict[str, str]:
    """Links the wheels' tools and headers under one root, in the user's cache."""
    links = {place: wheels[name] for place, name in merge.places(sorted(wheels)).items()}
    if not links:
        return {}
    root = Path(folders.cache(), "roots", hashlib.sha256(repr(links).encode()).hexdigest()[:16])
    try:
        _make_links(root, links)
    except OSError as error:
        raise UserError(
            f"can't make one root for the CUDA wheels in {root}: {error.strerror}."
            " Set XDG_CACHE_HOME to a folder that can be written."
        ) from None
    real = os.path.realpath(root)
    return {f"wheels/{name}": f"{real}/{name}" for name in links}


def _make_links(root: Path, links: Mapping[str, str]) -> None:
    """Makes those that are missing. A cleaner may have removed some, and others make them too."""
    for name, target in links.items():
        if not (root / name).is_symlink():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                (root / name).symlink_to(target)
