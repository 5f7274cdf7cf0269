"""`gpu_runfiles.audit()`."""

import os
import sys
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from gpu_runfiles import _vendors
from gpu_runfiles._formats import names, table


@dataclass(frozen=True)
class Audit:
    """The GPU libraries that are mapped into this process, as real paths."""

    #: Those of the program's SDKs and wheels.
    vendored: list[Path] = field(default_factory=list)
    #: What has to match the machine: the driver's libraries, also forward-compatibility ones, the
    #: host's network plugins, management libraries and profilers, and what those have loaded.
    driver: list[Path] = field(default_factory=list)
    #: The host's, let in by `allow_host` or GPU_RUNFILES_PREFER_HOST.
    allowed: list[Path] = field(default_factory=list)
    #: The host's, which nothing let in.
    leaks: list[Path] = field(default_factory=list)


def audit() -> Audit:
    """Reports where each GPU library in this process came from.

    Outside a launched program nothing is pinned, so all but the driver's count as leaks.
    """
    return audit_with(os.environ.get(table.VARIABLE, ""))


def audit_with(table_text: str) -> Audit:
    rows = table.decode(os.fsencode(table_text))
    bases = table.select(rows, "base")
    bundled = [row for row in table.select(rows, "bundled") if _vendors.is_gpu_library(row[0])]
    served = table.select(rows, "serve")
    pinned = {names.unversioned(name) for name, _ in served}
    vendored = {
        os.path.realpath(path)
        for _, runfile, *_ in served + table.select(rows, "named") + bundled
        for path in table.locations(bases, runfile)
    }
    allow_host = [pattern for (pattern,) in table.select(rows, "allow")]
    toolkits = tuple(f"{folder}/" for (folder,) in table.select(rows, "toolkit"))
    report = Audit()
    for path in _mapped_code():
        name = os.path.basename(path)
        if path in vendored and not _vendors.is_driver(name):
            report.vendored.append(Path(path))
        elif _vendors.belongs_to_host(name):
            report.driver.append(Path(path))
        elif _is_gpu_library(path, pinned, toolkits):
            is_management = _vendors.is_management(name) and names.unversioned(name) not in pinned
            if names.is_allowed(name, allow_host):
                report.allowed.append(Path(path))
            elif is_management or _was_loaded_for_the_machine(path):
                report.driver.append(Path(path))
            else:
                report.leaks.append(Path(path))
    return report


def _is_gpu_library(path: str, pinned: Container[str | None], toolkits: tuple[str, ...]) -> bool:
    name = os.path.basename(path)
    others = (names.C_LIBRARY, names.CXX_RUNTIME, names.HOSTS_FIRST, names.THIRD_PARTY)
    if path.startswith(toolkits) and names.stem(name) and not any(name in one for one in others):
        return True
    return bool(_vendors.vendor_of(name)) or (names.unversioned(name) or name) in pinned


def _was_loaded_for_the_machine(path: str) -> bool:
    """loader/audit.c answers this in the error, and loads nothing."""
    import ctypes

    try:
        ctypes.CDLL(f"/gpu_runfiles whose/{path}")
    except OSError as error:
        return str(error).startswith("/gpu_runfiles the machine's")
    return False


def _mapped_code() -> list[str]:
    if sys.platform != "linux":
        return []
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    mappings = [line.split(maxsplit=5) for line in maps.split("\n")]
    return sorted(
        {
            fields[5].removesuffix(" (deleted)")
            for fields in mappings
            if len(fields) == 6 and "x" in fields[1]
        }
    )
