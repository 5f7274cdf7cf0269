"""Finds the places in a program's SDKs that the vendors' variables should name."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from gpu_runfiles._formats.plan import Place, PlannedExport
from gpu_runfiles._plan.libraries import Library
from gpu_runfiles._plan.origins import Origin, Rank, root_above
from gpu_runfiles._vendors import VENDORS
from gpu_runfiles._vendors.model import Export, Vendor


def plan_exports(origins: Sequence[Origin], served: Mapping[str, Library]) -> list[PlannedExport]:
    """Returns all the variables of each vendor that the program has anything of."""
    planned: list[PlannedExport] = []
    for vendor in VENDORS:
        root = root_of(vendor, origins, served)
        if not (root or _libraries(vendor, served)):
            continue
        for export in vendor.exports:
            place = _place(vendor, export, root, served, origins)
            planned.append({"variable": export.variable, "flag": export.flag, "place": place})
    return planned


def _libraries(vendor: Vendor, served: Mapping[str, Library]) -> list[Library]:
    return [library for name, library in served.items() if name in vendor.libraries]


def root_of(
    vendor: Vendor, origins: Sequence[Origin], served: Mapping[str, Library]
) -> tuple[Origin, Place] | None:
    libraries = _libraries(vendor, served)
    # What a wheel bundles for itself is no SDK: there are no headers or tools to go with it.
    for rank in (Rank.SDK, Rank.VENDOR_WHEEL, Rank.REACHED_SDK):
        ranked = [origin for origin in origins if origin.rank is rank]
        for origin in ranked:
            if origin.is_merged and vendor.layout.merged_root:
                return origin, _place_of(
                    origin.folder, min(origin.files, key=_static_libraries_last)
                )
        for mark in vendor.root_marks:
            for origin in ranked:
                if places := matches(mark, origin):
                    return origin, places[0]
        for library in sorted(libraries, key=lambda one: one.runfile.count("/")):
            if library.origin.rank is rank:
                folder = root_above(posixpath.dirname(library.runfile))
                return library.origin, _place_of(folder, library.runfile)
    return None


def _static_libraries_last(runfile: str) -> tuple[bool, str]:
    """A release leaves them out, so they make poor anchors."""
    return runfile.endswith(".a"), runfile


def home_of(vendor: Vendor, origin: Origin, root: Place) -> Place:
    """A conda prefix has CUDA's headers only in targets/PLATFORM, which is a root of its own."""
    header = vendor.layout.main_header
    folder = root["anchor"].rsplit("/", root["levels_up"])[0]
    inner = matches(rf"(?P<value>targets/[^/]+)/{re.escape(header)}", origin)
    return root if f"{folder}/{header}" in origin.files or len(inner) != 1 else inner[0]


def _place(
    vendor: Vendor,
    export: Export,
    root: tuple[Origin, Place] | None,
    served: Mapping[str, Library],
    origins: Sequence[Origin],
) -> Place | None:
    if export.pattern is None:
        return home_of(vendor, *root) if root else None
    reader = served.get(f"{export.reader}.so")
    origin = reader.origin if reader else root[0] if root else None
    if origin is None or not export.pattern:
        return None
    # AMD's wheels for one architecture are made to be installed over the library's own.
    overlays = [each for each in origins if _shares_wheel_folder(each, origin)] or [origin]
    places = [place for each in overlays for place in matches(export.pattern, each)]
    if not places or (export.only_if_unique and len(places) > 1):
        return None
    return places[0]


def _shares_wheel_folder(origin: Origin, other: Origin) -> bool:
    both_wheels = origin.rank is other.rank is Rank.VENDOR_WHEEL
    return both_wheels and posixpath.basename(origin.folder) == posixpath.basename(other.folder)


def matches(pattern: str, origin: Origin) -> list[Place]:
    """Returns the distinct places that an `Export.pattern` finds in `origin`, shallowest first."""
    anchors = dict(_search(re.compile(rf"/(?:{pattern})$"), origin))
    ordered = sorted(anchors, key=lambda value: (value.count("/"), value))
    return [_place_of(value, anchors[value]) for value in ordered]


def _search(pattern: re.Pattern[str], origin: Origin) -> Iterator[tuple[str, str]]:
    matches = (pattern.search(runfile, len(origin.folder)) for runfile in origin.files)
    for match in sorted(filter(None, matches), key=lambda match: match.string):
        yield match.string[: match.end("value")].rstrip("/"), match.string


def _place_of(value: str, anchor: str) -> Place:
    return {"anchor": anchor, "levels_up": anchor.count("/") - value.count("/")}
