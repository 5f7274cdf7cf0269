"""Finds the toolkits that are installed on this machine, each in a folder of its own."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping

from gpu_runfiles._formats.plan import ToolkitSearch

# A prefix with one of these holds other software too, as /usr and a conda environment do.
_OF_A_SHARED_PREFIX = ("bin/python3", "bin/sh", "conda-meta", "include/zlib.h", "share/aclocal")


def find(
    searches: Iterable[ToolkitSearch], environment: Mapping[str, str], own: Collection[str]
) -> list[str]:
    """Returns each by all of its names. `own` has the folders that the program's files are in."""
    found = {
        name: real
        for search in searches
        for root in (*_in_usual_places(search), *_named_by_variables(search, environment))
        if (real := os.path.realpath(root))
        for name in (root, real)
    }
    ours = [f"{os.path.realpath(folder)}/" for folder in own] if found else []
    return [
        name
        for name, real in found.items()
        if name not in own and not any(each.startswith(f"{real}/") for each in ours)
    ]


def _in_usual_places(search: ToolkitSearch) -> Iterator[str]:
    parent, start = os.path.split(search["usual_place"])
    for root in (f"{parent}/{name}" for name in _names(parent) if name.startswith(start)):
        libraries = _names(f"{root}/lib64") or _names(f"{root}/lib")
        if any(name.startswith(search["library"]) for name in libraries):
            yield root


def _named_by_variables(search: ToolkitSearch, environment: Mapping[str, str]) -> Iterator[str]:
    folders = environment.get("LD_LIBRARY_PATH", "").split(":")
    roots = [os.path.dirname(os.path.normpath(folder)) for folder in folders]
    for root in roots + [environment.get(name, "") for name in search["variables"]]:
        has_header = os.path.isabs(root) and os.path.exists(f"{root}/{search['header']}")
        if has_header and not any(os.path.exists(f"{root}/{one}") for one in _OF_A_SHARED_PREFIX):
            yield os.path.normpath(root)


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
