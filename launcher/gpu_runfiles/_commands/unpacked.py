"""Plans for SDK folders and Python environments as they lie on this machine, with no Bazel."""

import csv
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._launch import loader
from gpu_runfiles._launch.environment import ResolvedPlan
from gpu_runfiles._plan import planner, trees, wheel_root
from gpu_runfiles._plan.scan import Scan
from gpu_runfiles._vendors import MERGED_ROOT


def plan(
    folders: Sequence[str], allow_host: Sequence[str], inherited: dict[str, str]
) -> tuple[ResolvedPlan, planner.Planned]:
    """With no `folders`, plans for the wheels of this Python environment."""
    real = list(dict.fromkeys(map(_existing, folders)))
    sites = [folder for folder in real if _holds_wheels(folder)] if folders else _own_sites()
    unreadable: list[str] = []
    sdks = [
        trees.Part(
            {f"sdk{index}/{name}": path for name, path in _files(folder, unreadable)},
            folder,
            f"sdk{index}",
        )
        for index, folder in enumerate(real)
        if folder not in sites
    ]
    wheels = {
        name: path
        for index, site in enumerate(sites)
        for name, path in _wheels(index, site, unreadable)
    }
    root = _merged_root(wheels)
    paths = {name: path for sdk in sdks for name, path in sdk.files.items()} | wheels | root

    loader_path = str(Path(__file__).absolute().parents[1] / loader.FILE_NAME)
    if not os.path.exists(loader_path):
        raise UserError(f"{loader_path} is missing. Install the package with pip, which builds it.")
    planned = planner.make_plan(
        trees.sort(sdks, [trees.Part(wheels)], [], root), allow_host, loader_path, Scan()
    )
    planned.inventory["damaged"] |= {
        line: f"{line}. Correct its permissions, or move it out of the SDK" for line in unreadable
    }
    if not (planned.plan["exports"] or planned.inventory["skipped"] or unreadable):
        raise UserError(
            f"there is no CUDA or ROCm library in {' or '.join(folders) or sys.prefix}."
            " Give --sdk the folder of an unpacked SDK, or install GPU wheels in this environment."
        )
    return ResolvedPlan(
        planned.plan, planned.rows, paths.__getitem__, loader_path, inherited, {}
    ), planned


def _existing(folder: str) -> str:
    if not os.path.isdir(folder):
        raise UserError(f"--sdk {folder} is not a folder. Give it that of an unpacked SDK.")
    inside = sorted(Path(folder).glob("lib/python*/site-packages"))
    is_environment = inside and os.path.exists(os.path.join(folder, "pyvenv.cfg"))
    return os.path.realpath(inside[0] if is_environment else folder)


def _holds_wheels(folder: str) -> bool:
    # An SDK that Bazel joined from wheels has their metadata too, beside its lib folder.
    names = os.listdir(folder)
    has_metadata = any(name.endswith(".dist-info") for name in names)
    is_root = {"lib", "lib64", "targets"}.intersection(names)
    return (has_metadata or MERGED_ROOT.parent in names) and not is_root


def _own_sites() -> list[str]:
    folders = dict.fromkeys(os.path.realpath(entry) for entry in sys.path if os.path.isdir(entry))
    return [folder for folder in folders if any(Path(folder).glob("*.dist-info"))]


def _files(top: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
    """Links to folders are followed, but to each folder only once, and never to one above."""
    pending, followed = [top], set()
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            unreadable.append(f"the folder {folder[:200]} can't be read: {error.strerror}")
            continue
        for entry in entries:
            # A link that leads nowhere must be neither read nor exported.
            if os.path.isfile(entry) if entry.is_symlink() else entry.is_file():
                if not entry.name.endswith((".py", ".pyi")):
                    yield entry.path[len(top) + 1 :], entry.path
            elif os.path.isdir(entry) and entry.name != "__pycache__":
                if entry.is_symlink():
                    real = os.path.realpath(entry)
                    if real in followed or Path(folder).resolve().is_relative_to(real):
                        continue
                    followed.add(real)
                pending.append(entry.path)


def _wheels(index: int, site: str, unreadable: list[str]) -> Iterator[tuple[str, str]]:
    """Names the files as Bazel would, with each wheel in a repository of its own."""
    owners: dict[str, str] = {}
    for record in Path(site).glob("*.dist-info/RECORD"):
        lines = record.read_text("utf-8", "replace").splitlines()
        owners |= {row[0]: record.parent.stem for row in csv.reader(lines) if row}
    for name, path in _files(site, unreadable):
        yield f"{owners.get(name, 'site')}.{index}/site-packages/{name}", path


def _merged_root(wheels: Mapping[str, str]) -> dict[str, str]:
    """Links the wheels' tools and headers under one root, in the user's cache."""
    links = {place: wheels[name] for place, name in wheel_root.places(sorted(wheels)).items()}
    if not links:
        return {}
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()
    root = cache / "gpu_runfiles/roots" / hashlib.sha256(repr(links).encode()).hexdigest()[:16]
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
