"""Plans for SDK folders and Python environments as they lie on this machine, with no Bazel."""

import csv
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gpu_runfiles._commands import folders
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
    wheels = {
        name: path
        for index, site in enumerate(sites)
        for name, path in _wheels(index, site, walker)
    }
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


def _wheels(index: int, site: str, walker: Walker) -> Iterator[tuple[str, str]]:
    """Names the files as Bazel would, with each wheel in a repository of its own."""
    owners: dict[str, str] = {}
    files = list(walker.files(site))  # First, so that each RECORD is watched before it is read.
    for record in Path(site).glob("*.dist-info/RECORD"):
        lines = record.read_text("utf-8", "replace").splitlines()
        owners |= {row[0]: record.parent.stem for row in csv.reader(lines) if row}
    for name, path in files:
        yield f"{owners.get(name, 'site')}.{index}/site-packages/{name}", path


def _merged_root(wheels: Mapping[str, str]) -> dict[str, str]:
    """Links the wheels' tools and headers under one root, in the user's cache."""
    links = {place: wheels[name] for place, name in merge.places(sorted(wheels)).items()}
    if not links:
        return {}
    root = Path(folders.cache(), "roots", hashlib.sha256(repr(links).encode()).hexdigest()[:16])
    try:
        if not root.exists():
            _make_links(root, links)
    except OSError as error:
        if not root.exists():  # Otherwise another process was quicker.
            raise UserError(
                f"can't make one root for the CUDA wheels in {root}: {error.strerror}."
                " Set XDG_CACHE_HOME to a folder that can be written."
            ) from None
    real = os.path.realpath(root)
    return {f"wheels/{name}": f"{real}/{name}" for name in links}


def _make_links(root: Path, links: Mapping[str, str]) -> None:
    root.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=root.parent))
    try:
        for name, target in links.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).symlink_to(target)
        draft.chmod(0o755)
        draft.rename(root)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
