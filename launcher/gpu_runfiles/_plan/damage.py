"""Says why a file that is named like a GPU library can't be used, and what to do."""

import posixpath
from collections.abc import Mapping

from gpu_runfiles import _vendors
from gpu_runfiles._plan.elf import CUT_SHORT, LFS_POINTER, LINKER_SCRIPT, UNREADABLE
from gpu_runfiles._plan.libraries import OTHER_CPU, Library

_REMEDIES = {
    CUT_SHORT: "Fetch or unpack it again",
    LFS_POINTER: "Run git lfs pull",
    OTHER_CPU: "Use the SDK for this processor",
    UNREADABLE: "Correct its permissions",
}
_OTHERWISE = "Replace it with the library"


def stem(runfile: str) -> str:
    return posixpath.basename(runfile).partition(".")[0]


def unserved(
    skipped: Mapping[str, str], served: Mapping[str, Library], paths: Mapping[str, str]
) -> dict[str, str]:
    """Returns a line for each such file that no sound copy makes up for, by its path if given."""
    return {
        runfile: f"{paths.get(runfile, runfile)} is {problem}. {_REMEDIES.get(problem, _OTHERWISE)}"
        for runfile, problem in skipped.items()
        if _vendors.vendor_of(name := posixpath.basename(runfile))
        and name not in served
        and problem != LINKER_SCRIPT
    }
