"""Puts the pinned compilers first on PATH, and keeps the host's from being found there."""

import os
from collections.abc import Callable, Mapping

from gpu_runfiles._formats.variables import COMPILERS

_FOLDER = "/gpu_runfiles/compilers"
# What a shell would have searched.
_DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin"


def variables(
    pinned: Mapping[str, str | None], path: str | None, in_package: Callable[[str], str]
) -> dict[str, str]:
    """Takes each compiler's pinned copy, and the PATH so far. Returns only what changes."""
    entries = (_DEFAULT_PATH if path is None else path).split(":")
    others = [each for each in entries if not os.path.dirname(each).endswith(_FOLDER)]
    ours = [
        os.path.dirname(in_package(f"compilers/{name}/{name}"))
        for name, copy in pinned.items()
        if copy or any(os.access(f"{folder or '.'}/{name}", os.X_OK) for folder in others)
    ]
    if not ours and others == entries:
        return {}
    lines = [f"{name}={copy}" for name, copy in pinned.items() if copy]
    return {"PATH": ":".join(ours + others), COMPILERS: "\n".join(lines)}


def with_order_kept(wanted: Mapping[str, str], path: str | None) -> dict[str, str]:
    """Takes what `variables` has returned for a PATH that a parent chose, and only adds to that."""
    if "PATH" not in wanted:
        return {}
    entries = (_DEFAULT_PATH if path is None else path).split(":")
    missing = [each for each in wanted["PATH"].split(":") if each not in entries]
    return {**wanted, "PATH": ":".join(missing + entries)}
