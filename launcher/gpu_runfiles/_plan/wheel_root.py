"""Which files of split wheels go where in their one root. rules/wheel_root.bzl has the reasons."""

import re
from collections.abc import Iterable

from gpu_runfiles._vendors import MERGED_ROOT


def places(runfiles: Iterable[str]) -> dict[str, str]:
    """Returns the runfile for each path in the root."""
    pattern = re.compile(f"/site-packages/{MERGED_ROOT.parent}/([^/]+)/(.+)")
    parts = [(match[1], match[2], name) for name in runfiles if (match := pattern.search(name))]
    shared = [
        part for part, _, _ in parts if re.fullmatch(rf"{MERGED_ROOT.shared_prefix}\d+", part)
    ]
    taken = {max(shared), *MERGED_ROOT.apart} if shared else {part for part, _, _ in parts}
    found: dict[str, str] = {}
    for part, name, runfile in parts:
        if name.startswith(f"lib/{MERGED_ROOT.linked_library}"):
            name = f"lib64/{MERGED_ROOT.linked_library}"
        elif name.startswith("lib/") and name.endswith(".a"):
            name = f"lib64/{name.removeprefix('lib/')}"
        if part in taken and not name.startswith("lib/") and not name.endswith((".py", ".pyc")):
            found.setdefault(name, runfile)
    return found
