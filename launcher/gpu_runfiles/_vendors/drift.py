"""Finds the packages of a compiler that are of different releases, as pip lets them be."""

import re
from collections.abc import Iterator, Mapping

from gpu_runfiles._formats.names import version_order
from gpu_runfiles._vendors import VENDORS


def among(versions: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Takes the version of each of an SDK's packages. Yields messages with their remedies."""
    releases = {
        name: tuple(version_order(version.rpartition(":")[2])[:2])
        for name, version in sorted(versions.items())
    }
    for vendor in filter(lambda each: each.compiler.main_packages, VENDORS):
        main = [name for name in releases if re.fullmatch(vendor.compiler.main_packages, name)]
        parts = [name for name in releases if re.fullmatch(vendor.compiler.aligned_packages, name)]
        for compiler in main[:1]:
            # A package of another major version is there for something else.
            own = [name for name in parts if releases[name][:1] == releases[compiler][:1]]
            others = [name for name in own if releases[name] != releases[compiler]]
            if not others:
                continue
            listed = ", ".join(f"{name} is {versions[name]}" for name in others)
            oldest = min(releases[name] for name in [compiler, *own])
            newer = [name for name in [compiler, *own] if releases[name] != oldest]
            yield (
                f"{compiler} is {versions[compiler]}, and {listed}. {vendor.name}'s compiler and"
                " headers work together only within one release, so compiles can fail.",
                f"Pin {' and '.join(newer)} to {'.'.join(map(str, oldest))}.*, or move all up.",
            )
