"""Puts the pinned compilers first on PATH, and keeps compiles from finding the host's toolkit."""

import os
from collections.abc import Callable, Container, Mapping, Sequence

from gpu_runfiles._formats.variables import COMPILERS
from gpu_runfiles._launch.roots import ON_PATH

_FOLDER = "/gpu_runfiles/compilers"
# What a shell would have searched.
_DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin"


def variables(
    pinned: Mapping[str, str | None],
    in_roots: Mapping[str, str],
    path: str | None,
    in_package: Callable[[str], str],
) -> dict[str, str]:
    """Returns only what changes.

    It takes each compiler's pinned copy, the folders in roots that some have, and the PATH so far.
    """
    entries = (_DEFAULT_PATH if path is None else path).split(":")
    others = [each for each in entries if not _is_ours(each)]
    ours = {
        in_roots.get(name) or os.path.dirname(in_package(f"compilers/{name}/{name}")): None
        for name, copy in pinned.items()
        if copy or _is_in(others, name)
    }
    if not ours and others == entries:
        return {}
    lines = [f"{name}={copy}" for name, copy in pinned.items() if copy]
    return {"PATH": ":".join([*ours, *others]), COMPILERS: "\n".join(lines)}


def _is_ours(folder: str) -> bool:
    parent, name = os.path.split(folder)
    return name == ON_PATH or parent.endswith(_FOLDER)


def with_order_kept(wanted: Mapping[str, str], path: str | None) -> dict[str, str]:
    """Takes what `variables` has returned for a PATH that a parent chose, and only adds to that."""
    if "PATH" not in wanted:
        return {}
    entries = (_DEFAULT_PATH if path is None else path).split(":")
    missing = [each for each in wanted["PATH"].split(":") if each not in entries]
    return {**wanted, "PATH": ":".join(missing + entries)}


def remove_toolkits(
    environment: dict[str, str], search_paths: Mapping[str, Sequence[str]], own: Container[str]
) -> None:
    """A compiler searches CPATH before any -isystem folder. Entries with no toolkit stay."""
    for variable, marks in search_paths.items():
        if variable in environment and variable not in own:
            kept = [
                folder
                for folder in environment.pop(variable).split(":")
                if not any(os.path.exists(os.path.join(folder, mark)) for mark in marks)
            ]
            if kept:
                environment[variable] = ":".join(kept)


def do_without(environment: dict[str, str], optional: Sequence[tuple[str, str, str]]) -> None:
    """A slim image lacks programs that a framework calls without looking."""
    for program, variable, value in optional:
        if not _is_in(environment.get("PATH", _DEFAULT_PATH).split(":"), program):
            environment.setdefault(variable, value)


def _is_in(folders: Sequence[str], program: str) -> bool:
    return any(os.access(f"{folder or '.'}/{program}", os.X_OK) for folder in folders)
