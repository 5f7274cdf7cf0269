"""Writes down what planning has learned, for `doctor`."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Literal

from gpu_runfiles._plan.inventory import Inventory, KnownLibrary
from gpu_runfiles._plan.libraries import Library
from gpu_runfiles._plan.scan import PACKAGE_RECORD, Scan
from gpu_runfiles._plan.trees import Rank, Tree

_KINDS: dict[Rank, Literal["sdk", "vendor_wheel", "bundled"]] = {
    Rank.SDK: "sdk",
    Rank.VENDOR_WHEEL: "vendor_wheel",
    Rank.REACHED_SDK: "sdk",
    Rank.BUNDLED: "bundled",
    Rank.BORROWED: "bundled",
}

# The length is fixed, since MIOpen appends a count of compute units: gfx90a68.
_KERNEL_FILE = re.compile(r"gfx(1[0-9a-f]{3}|[2-9][0-9a-f]{2}).*\.(?:co|dat|hsaco|kpack|zlib)$")


def survey(
    trees: Sequence[Tree],
    scan: Scan,
    libraries: Sequence[Library],
    served: Mapping[str, Library],
    skipped: dict[str, str],
    allow_host: Sequence[str],
) -> Inventory:
    versions = dict(item for tree in trees for item in _versions(tree, scan).items())
    gfx: dict[str, set[str]] = {}
    for tree in trees:
        for runfile in tree.files:
            if "gfx" in runfile and (match := _KERNEL_FILE.search(posixpath.basename(runfile))):
                gfx.setdefault(tree.label, set()).add(f"gfx{match[1]}")
    return {
        "libraries": [_describe(library, served, versions) for library in libraries],
        "skipped": skipped,
        "gfx": {origin: sorted(names) for origin, names in gfx.items()},
        "allow_host": list(allow_host),
    }


def _versions(tree: Tree, scan: Scan) -> dict[str, str]:
    versions: dict[str, str] = {}
    for runfile, path in tree.files.items() if tree.is_sdk else ():
        if match := PACKAGE_RECORD.search(runfile):
            package = scan.record(path)
            root = runfile[: match.start()]
            versions |= {f"{root}/{each}": package["version"] for each in package["libraries"]}
    return versions


def _describe(
    library: Library, served: Mapping[str, Library], versions: Mapping[str, str]
) -> KnownLibrary:
    tree = library.tree
    packaged = tree.version if tree.rank is Rank.VENDOR_WHEEL else versions.get(library.runfile)
    return {
        "runfile": library.runfile,
        "soname": library.soname,
        "names": library.names,
        "served_as": [name for name in library.names if served.get(name) is library],
        "is_gpu": library.is_gpu,
        "kind": _KINDS[tree.rank],
        "origin": tree.label,
        "scope": tree.scope,
        "version": packaged or max(library.names, key=len).partition(".so.")[2],
        "needed": list(library.elf.needed),
        "glibc": library.elf.needed_glibc,
    }
