"""Writes down what planning has learned, for `doctor`."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import Literal

from gpu_runfiles._formats import architectures
from gpu_runfiles._formats.plan import Inventory, KnownLibrary, MissingWheels
from gpu_runfiles._plan import wheels
from gpu_runfiles._plan.libraries import Audience, Library
from gpu_runfiles._plan.origins import Origin, Rank
from gpu_runfiles._plan.scan import PATH_FILE, Scan
from gpu_runfiles._vendors import LAYOUTS

_KINDS: dict[Rank, Literal["sdk", "vendor_wheel", "bundled"]] = {
    Rank.SDK: "sdk",
    Rank.VENDOR_WHEEL: "vendor_wheel",
    Rank.REACHED_SDK: "sdk",
    Rank.BUNDLED: "bundled",
    Rank.NESTED: "bundled",
}

_KERNEL_ENDINGS = tuple(ending for layout in LAYOUTS for ending in layout.kernel_endings)


def take_inventory(
    origins: Sequence[Origin],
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
        for origin in origins
        for root, record in origin.records(scan)
        for library in record["libraries"]
    }
    gfx: dict[str, set[str]] = {}
    for origin in origins:
        for runfile in origin.files:
            if runfile.endswith(_KERNEL_ENDINGS):
                for name in architectures.named_in(posixpath.basename(runfile)):
                    gfx.setdefault(origin.label, set()).add(name)
    return {
        "libraries": [
            _describe(library, served, versions)
            for library in libraries
            if not (library.origin.is_sdk_or_vendor_wheel and library.audience is Audience.BY_PATH)
        ],
        "skipped": skipped,
        "damaged": damaged,
        "gfx": {origin: sorted(names) for origin, names in gfx.items()},
        "allow_host": list(allow_host),
        "missing_wheels": missing_wheels,
        "overwritten": [],
        "needs_site_packages": [],
        "wheels": wheels.versions(origins),
        "archives": {
            origin.label: {record["name"]: record["version"] for _, record in origin.records(scan)}
            for origin in origins
            if origin.is_sdk
        },
        "path_files": {
            origin.label: posixpath.basename(runfile)
            for origin in origins
            if origin.rank is Rank.BUNDLED
            for runfile, path in origin.files.items()
            if PATH_FILE.search(runfile) and scan.sets_path(path)
        },
    }


def _describe(
    library: Library, served: Mapping[str, Library], versions: Mapping[str, str]
) -> KnownLibrary:
    origin = library.origin
    packaged = origin.version if origin.rank is Rank.VENDOR_WHEEL else versions.get(library.runfile)
    return {
        "runfile": library.runfile,
        "soname": library.soname,
        "names": library.names,
        "served_as": [name for name in library.names if served.get(name) is library],
        "is_gpu": library.is_gpu,
        "is_required": library.is_required,
        "kind": _KINDS[origin.rank],
        "origin": origin.label,
        "scope": origin.scope,
        "version": packaged or max(library.names, key=len).partition(".so.")[2],
        "needed": list(library.elf.needed),
        "glibc": library.elf.needed_glibc,
    }
