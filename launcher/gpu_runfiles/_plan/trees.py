"""Sorts a program's files into trees: its SDKs and its wheels.

The order of targets and repositories is the user's, and breaks ties. That of their files is chance.
"""

import enum
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gpu_runfiles._vendors import VENDORS
from gpu_runfiles._vendors.model import LIBRARY_FOLDER

#: Each file's runfile name, and where the planner can read it.
Files = Mapping[str, str]

_ENDS_WITH_LIBRARY_FOLDER = re.compile(rf"/{LIBRARY_FOLDER}$")
_SITE = re.compile(r".*/(?:site|dist)-packages(?=/)|[^/]+")
_METADATA = re.compile(r"/([^/-]+)-([^/]+)\.dist-info/METADATA")
_GENERATION = re.compile(r"[/-]cu(\d\d)$")
_VENDOR_WHEEL = re.compile("(?:{})(?=/)".format("|".join(v.wheel_folder for v in VENDORS)))


class Rank(enum.IntEnum):
    """Where several trees have a library of one name, the lowest rank serves it."""

    SDK = 0
    VENDOR_WHEEL = 1
    BUNDLED = 2


@dataclass(eq=False)
class Tree:
    #: What the user calls it.
    label: str
    #: The runfile name of the folder that holds it all.
    folder: str
    rank: Rank
    files: dict[str, str] = field(default_factory=dict)
    #: A wheel's version, and the major version of CUDA that it is for.
    version: str = ""
    generation: int = 0
    #: Whether it holds only other names for files of other trees.
    is_merged: bool = False

    @property
    def scope(self) -> str:
        """Names the trees that share their other libraries. A vendor's wheels are one SDK."""
        return self.folder if self.rank is Rank.SDK else "wheels"


def root_above(library_folder: str) -> str:
    return _ENDS_WITH_LIBRARY_FOLDER.sub("", library_folder)


def sdk_trees(sdks: Iterable[tuple[str, Files]]) -> list[Tree]:
    """Returns one tree for all the targets, given as labels with files, that share a root."""
    trees: dict[str, Tree] = {}
    for label, files in sdks:
        folders = [posixpath.dirname(runfile) for runfile in files]
        for repository in dict.fromkeys(folder.partition("/")[0] for folder in folders):
            own = [folder for folder in folders if folder.partition("/")[0] == repository]
            root = root_above(posixpath.commonpath(own))
            trees.setdefault(root, Tree(label, root, Rank.SDK)).files.update(
                (runfile, path)
                for runfile, path in sorted(files.items())
                if runfile.startswith(f"{root}/") and not _is_stub(runfile, root)
            )
    return list(trees.values())


def wheel_trees(dependencies: Files, merged_root: Files) -> list[Tree]:
    """Returns a tree for each of the vendors' wheels, and one for the rest of each repository."""
    sites: dict[str, dict[str, str]] = {}
    for runfile, path in dependencies.items():
        site = _SITE.match(runfile)
        if site and not _is_stub(runfile, site[0]):
            sites.setdefault(site[0], {})[runfile] = path
    trees = [tree for site, files in sites.items() for tree in _trees_of_site(site, files)]
    if merged_root:
        folder = next(iter(merged_root)).partition("/")[0]
        trees.append(Tree("wheels", folder, Rank.VENDOR_WHEEL, dict(merged_root), is_merged=True))
    return trees


def _trees_of_site(site: str, files: Files) -> Iterable[Tree]:
    wheels = [match.groups() for each in files if (match := _METADATA.fullmatch(each, len(site)))]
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
    return "/stubs/" in runfile[len(folder) :]
