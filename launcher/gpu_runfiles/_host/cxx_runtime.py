"""Chooses between an SDK's C++ runtime and the host's."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence

from gpu_runfiles._formats.plan import RuntimeLibrary
from gpu_runfiles._formats.table import Row
from gpu_runfiles._host import ld_so, python


def rows(
    vendored: Sequence[RuntimeLibrary], program: str, environment: Mapping[str, str]
) -> Iterator[Row]:
    """The first copy loaded serves the whole process, so it has to be the newest that can run."""
    for library in vendored:
        soname = library["soname"]
        # conda's Python has a runtime of its own, which its extension modules ask for.
        hosts: str | None = os.path.join(sys.base_prefix, "lib", soname)
        if not (hosts and os.path.isfile(hosts) and _may_run_on_this_python(program)):
            hosts = next(ld_so.copies(soname, environment), None)
        runs_here = library["glibc"] <= ld_so.glibc_version()
        if runs_here and not (hosts and _defines(hosts, library["newest_versions"])):
            yield "private", soname, library["runfile"], "*"
        else:
            # Left alone, the SDK's libraries would find its copy through their RUNPATH.
            for scope in library["scopes"]:
                yield "private", soname, hosts or library["runfile"], scope


def _may_run_on_this_python(program: str) -> bool:
    with open(program, "rb") as file:
        return file.read(2) == b"#!" or os.path.samefile(program, python.real())


def _defines(path: str, versions: Sequence[str]) -> bool:
    with open(path, "rb") as file:
        content = file.read()
    return all(b"\0%s\0" % version.encode() in content for version in versions)
