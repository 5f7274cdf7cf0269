"""Sorts a program's files into trees: its SDKs and its wheels.

The order of targets and repositories is the user's, and breaks ties. That of their files is chance.
"""

import enum
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gpu_runfiles._formats import names
from gpu_runfiles._formats.lockfile import RECORDS, Record
from gpu_runfiles._plan.scan import Scan
from gpu_runfiles._vendors import LIBRARY_FOLDERS, MERGED_ROOT, WHEEL_FOLDERS

#: Each file's runfile name, and where the planner can read it.
Files = Mapping[str, str]

_ENDS_WITH_LIBRARY_FOLDER = re.compile(f"/{names.matching(LIBRARY_FOLDERS)}$")
_SITE = re.compile(r".*/(?:site|dist)-packages(?=/)|[^/]+")
METADATA = re.compile(r"/([^/-]+)-([^/]+)\.dist-info/METADATA")
_GENERATION = re.compile(rf"[/-]{MERGED_ROOT.shared_prefix}(\d+)$")
_VENDOR_WHEEL = re.compile(f"{names.matching(WHEEL_FOLDERS)}(?=/)")


class Rank(enum.IntEnum):
    """Where several trees have a library of one name, the lowest rank serves it."""

    SDK = 0
    VENDOR_WHEEL = 1
    #: An SDK that is reached through `deps` or `data`, and is not in `sdks`.
    REACHED_SDK = 2
    BUNDLED = 3
    #: What a launched program in `data` has.
    BORROWED = 4


class Part(NamedTuple):
    """The files of one target. Only an SDK has a label and a root."""

    files: Files
    label: str = ""
    root: str = ""


@dataclass(eq=False)
class Tree:
    #: What the user calls it.
    label: str
    #: The runfile name of the folder that holds it all.
    folder: str
    rank: Rank
    files: dict[str, str] = field(default_factory=dict)
    #: A wheel's version, and the major version of the SDK that it is for.
    version: str = ""
    generation: int = 0
    #: Whether it holds only other names for files of other trees.
    is_merged: bool = False
    #: Whether it is a copy of a wheel's folder, made to lie with other wheels' kernels.
    is_moved: bool = False
    #: The files that `sdks` names. The others of such a tree are reached groups that joined it.
    named: set[str] = field(default_factory=set)

    def records(self, scan: Scan) -> list[tuple[str, Record]]:
        """Returns what fetching noted of each package of a locked SDK, after the SDK's root."""
        found = [
            (name, path) for name, path in self.files.items() if RECORDS in name and self.is_sdk
        ]
        return [(name.partition(RECORDS)[0], scan.record(path)) for name, path in found]

    @property
    def is_sdk(self) -> bool:
        return self.rank in (Rank.SDK, Rank.REACHED_SDK)

    @property
    def is_whole(self) -> bool:
        """Whether its root, and its libraries that are no GPU libraries, are served too."""
        return self.rank < Rank.BUNDLED

    @property
    def scope(self) -> str:
        """Names the trees that share their other libraries. A vendor's wheels are one SDK."""
        return self.folder if self.is_sdk else "wheels"


def root_above(library_folder: str) -> str:
    return _ENDS_WITH_LIBRARY_FOLDER.sub("", library_folder)


def sort(
    sdks: Sequence[Part],
    own: Sequence[Part],
    borrowed: Sequence[Part],
    merged_root: Files,
    overlay: Mapping[str, str] | None = None,
) -> list[Tree]:
    """Takes what `sdks` names, what the dependencies bring, and what launched programs do.

    `overlay` has the runfile that each of its own is a copy of, and takes the place of.
    """
    moved = {original: copy for copy, original in (overlay or {}).items()}
    own = [part._replace(files={moved.get(k, k): v for k, v in part.files.items()}) for part in own]
    trees = _trees([*sdks, *own])
    for tree in trees:
        tree.is_moved = not tree.files.keys().isdisjoint(overlay or ())
    named = {runfile for part in sdks for runfile in part.files}
    for tree in trees:
        if tree.is_sdk:
            tree.named = named.intersection(tree.files)
            tree.rank = Rank.SDK if tree.named else Rank.REACHED_SDK
    if merged_root:
        folder = next(iter(merged_root)).partition("/")[0]
        trees.append(Tree("wheels", folder, Rank.VENDOR_WHEEL, dict(merged_root), is_merged=True))
    taken = {runfile for tree in trees for runfile in tree.files}.union(moved)
    for tree in _trees(borrowed):
        files = {name: path for name, path in tree.files.items() if name not in taken}
        libraries = {name: path for name, path in files.items() if names.unversioned(name)}
        trees.append(Tree(tree.label, tree.folder, Rank.BORROWED, libraries))
    return trees


def _trees(parts: Sequence[Part]) -> list[Tree]:
    """Returns one for each SDK's root, each of the vendors' wheels, and the rest of each site."""
    sdks: dict[str, Tree] = {}
    for files, label, root in filter(lambda part: part.root, parts):
        sdks.setdefault(root, Tree(label, root, Rank.SDK)).files.update(
            (runfile, path)
            for runfile, path in sorted(files.items())
            if not _is_stub(runfile, root)
        )
    in_sdks = {runfile for tree in sdks.values() for runfile in tree.files}
    sites: dict[str, dict[str, str]] = {}
    for runfile, path in (item for part in parts if not part.root for item in part.files.items()):
        site = _SITE.match(runfile)
        if site and runfile not in in_sdks and not _is_stub(runfile, site[0]):
            sites.setdefault(site[0], {})[runfile] = path
    return [*sdks.values(), *(tree for item in sites.items() for tree in _trees_of_site(*item))]


def _trees_of_site(site: str, files: Files) -> Iterable[Tree]:
    wheels = [match.groups() for each in files if (match := METADATA.fullmatch(each, len(site)))]
    name, version = wheels[0] if len(wheels) == 1 else ("", "")
    label = name.replace("_", "-") or site
    trees: dict[str, Tree] = {}
    for runfile, path in sorted(files.items()):
        vendors = _VENDOR_WHEEL.match(runfile, len(site) + 1)
        folder = runfile[: vendors.end()] if vendors else site
        if folder not in trees:
            rank = Rank.VENDOR_WHEEL if vendors else Rank.BUNDLED
            marked = _GENERATION.search(folder) or _GENERATION.search(label)
            generation = int(marked[1]) if marked else 0
            trees[folder] = Tree(label, folder, rank, {}, version, generation)
        trees[folder].files[runfile] = path
    return trees.values()


def _is_stub(runfile: str, folder: str) -> bool:
    return names.is_link_stub(runfile[len(folder) :])
