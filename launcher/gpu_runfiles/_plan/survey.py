"""Writes down what planning has learned, for `doctor`."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import Literal

from gpu_runfiles._formats import architectures
from gpu_runfiles._formats.plan import Inventory, KnownLibrary, MissingWheels
from gpu_runfiles._plan.libraries import Audience, Library
from gpu_runfiles._plan.scan import Scan
from gpu_runfiles._plan.trees import Rank, Tree
from gpu_runfiles._vendors import LAYOUTS

_KINDS: dict[Rank, Literal["sdk", "vendor_wheel", "bundled"]] = {
    Rank.SDK: "sdk",
    Rank.VENDOR_WHEEL: "vendor_wheel",
    Rank.REACHED_SDK: "sdk",
    Rank.BUNDLED: "bundled",
    Rank.BORROWED: "bundled",
}

_KERNEL_ENDINGS = tuple(ending for layout in LAYOUTS for ending in layout.kernel_endings)


def survey(
    trees: Sequence[Tree],
    scan: Scan,
    libraries: Sequence[Library],
    served: Mapping[str, Library],
    skipped: dict[str, str],
    damaged: dict[str, str],
    allow_host: Sequence[str],
    missing_wheels: list[MissingWheels],
) -> Inventory:
    versions = {
        f"{root}/{library}": record["version"]
        for tree in trees
        for root, record in tree.records(scan)
        for library in record["libraries"]
    }
    gfx: dict[str, set[str]] = {}
    for tree in trees:
        for runfile in tree.files:
            if runfile.endswith(_KERNEL_ENDINGS):
                for name in architectures.named_in(posixpath.basename(runfile)):
                    gfx.setdefault(tree.label, set()).add(name)
    return {
        "libraries": [
            _describe(library, served, versions)
            for library in libraries
            if not (library.tree.is_whole and library.audience is Audience.BY_PATH)
        ],
        "skipped": skipped,
        "damaged": damaged,
        "gfx": {origin: sorted(names) for origin, names in gfx.items()},
        "allow_host": list(allow_host),
        "missing_wheels": missing_wheels,
    }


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
        "is_required": library.is_required,
        "kind": _KINDS[tree.rank],
        "origin": tree.label,
        "scope": tree.scope,
        "version": packaged or max(library.names, key=len).partition(".so.")[2],
        "needed": list(library.elf.needed),
        "glibc": library.elf.needed_glibc,
    }
