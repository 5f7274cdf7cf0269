"""Decides who gets each library of an origin, from what that holds and not from a list of names.

An SDK has the vendor's own libraries, which everyone must get. It also has other makers' that those
need, and tools with private copies, which nobody else may get.
"""

import posixpath
import re
from collections.abc import Sequence

from gpu_runfiles import _vendors
from gpu_runfiles._formats import names
from gpu_runfiles._plan.libraries import Audience, Library
from gpu_runfiles._plan.origins import Origin, root_above
from gpu_runfiles._plan.scan import Scan

_TOOLS = re.compile(f"/{names.matching([*_vendors.TOOL_FOLDERS, 'sysroot'])}/")
# A conda prefix or a distribution's /usr, where most libraries are not the vendor's.
_DISTRIBUTION = re.compile(r"/conda-meta/|/lib/[^/]+-linux-gnu/")


def assign(origin: Origin, libraries: Sequence[Library], scan: Scan) -> None:
    if not origin.is_sdk_or_vendor_wheel:
        for library in filter(lambda one: one.is_listed, libraries):
            library.audience = Audience.ALL
        return
    of_tools = _tools_folders(origin, libraries)
    own = [one for one in libraries if not of_tools.issuperset(_folders(one))]
    vendors = _of_the_vendor(origin, own, scan)
    for library in own:
        is_public = any(_is_library_folder(origin, folder) for folder in _folders(library))
        if library.is_listed or (is_public and _vendors.is_named_like_a_vendors(library.soname)):
            library.audience = Audience.ALL
        elif library.soname in names.HOSTS_FIRST:
            library.audience = Audience.FALLBACK
        elif is_public and library in vendors and not _is_third_party(library.soname):
            library.audience = Audience.BY_NAME
        else:
            library.audience = Audience.SDK


def _folders(library: Library) -> set[str]:
    return set(map(posixpath.dirname, library.copies))


def _is_library_folder(origin: Origin, folder: str) -> bool:
    """A lib folder inside another, as lib/llvm/lib is, belongs to something else."""
    root = root_above(folder)
    return folder == origin.folder or (
        root != folder and "/lib/" not in f"{root}/"[len(origin.folder) :]
    )


def _is_third_party(soname: str) -> bool:
    return soname in names.THIRD_PARTY or soname in names.CXX_RUNTIME


def _tools_folders(origin: Origin, libraries: Sequence[Library]) -> set[str]:
    """Returns the folders that are named after a tool, or have another copy of a GPU library."""
    folders = {folder for library in libraries for folder in _folders(library)}
    named = {folder for folder in folders if _TOOLS.search(f"{folder}/", len(origin.folder))}
    usual = {folder for folder in folders - named if _is_library_folder(origin, folder)}
    listed = [library for library in libraries if library.is_listed]
    toolkits = {library.soname for library in listed if usual & _folders(library)}
    rivals = [one for one in listed if one.soname in toolkits and not usual & _folders(one)]
    return named.union(*map(_folders, rivals))


def _of_the_vendor(origin: Origin, libraries: Sequence[Library], scan: Scan) -> set[Library]:
    """Returns those that link a GPU library, and those that the SDK has for their own sake."""
    linking = {
        one for one in libraries if any(map(_vendors.is_gpu_library, [one.soname, *one.elf.needed]))
    }
    needed = {name for library in libraries for name in library.elf.needed}
    unneeded = [one for one in libraries if needed.isdisjoint(one.names)]
    packages = [
        {f"{root}/{each}" for each in one["libraries"]} for root, one in origin.records(scan)
    ]
    if packages:
        runfiles = {runfile for library in linking for runfile in library.copies}
        theirs = set().union(*(each for each in packages if each & runfiles))
        return linking | {one for one in unneeded if theirs.intersection(one.copies)}
    if any(_DISTRIBUTION.search(runfile, len(origin.folder)) for runfile in origin.files):
        # Of these folders only the vendor's have a parent, such as targets/x86_64-linux.
        unneeded = [one for one in unneeded if re.search("/targets/", one.runfile)]
    return linking.union(unneeded)
