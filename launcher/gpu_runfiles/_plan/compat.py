"""Finds the forward-compatibility drivers among a program's files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from gpu_runfiles._formats import names
from gpu_runfiles._formats.plan import CompatDriver
from gpu_runfiles._plan.elf import Elf
from gpu_runfiles._plan.scan import Scan
from gpu_runfiles._vendors import DRIVERS


def find(files: Mapping[str, str], scan: Scan) -> Iterator[CompatDriver]:
    """`files` gives the path of each runfile that is named like a driver's library."""
    folders: dict[str, dict[str, Elf]] = defaultdict(dict)
    for runfile, path in sorted(files.items()):
        if isinstance(elf := scan.library(path), Elf):
            folders[posixpath.dirname(runfile)][posixpath.basename(runfile)] = elf
    for folder, libraries in folders.items():
        for vendor, driver in DRIVERS.items():
            main = [name for name, elf in libraries.items() if elf.soname == driver.main_library]
            if not (main and (branches := list(libraries[main[0]].kernel_branches))):
                continue
            # One file for each soname, since a remote executor turns links into copies.
            by_soname = {elf.soname or name: name for name, elf in libraries.items()}
            release = re.search(names.DRIVER_RELEASE, " ".join(main))
            yield {
                "vendor": vendor,
                "release": release[0] if release else str(max(branches)),
                "branches": branches,
                "kernel_release": driver.compat.kernel_release,
                "libraries": {
                    alias: f"{folder}/{by_soname[elf.soname or name]}"
                    for name, elf in libraries.items()
                    if name not in driver.compat.hosts
                    for alias in filter(None, (name, elf.soname, names.unversioned(name)))
                },
            }
