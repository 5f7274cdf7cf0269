"""Finds the kernel driver's libraries, which are always the host's."""

from __future__ import annotations

import os

from gpu_runfiles._launch import host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from gpu_runfiles._launch.plan import Driver


def find(driver: Driver, environment: Mapping[str, str], vendored: Collection[str]) -> str | None:
    """Returns the driver's main library. It is never a stub, or one of the `vendored` paths."""
    ours = set(map(os.path.realpath, vendored))
    for path in host.copies(driver["library"], environment, also_in=driver["folders"]):
        real = os.path.realpath(path)
        if "/stubs/" not in real and real not in ours:
            return path
    return None
