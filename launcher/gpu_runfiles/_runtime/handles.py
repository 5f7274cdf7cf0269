"""`find`, `load` and `register_rpath`."""

import ctypes
import ctypes.util
import glob
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from gpu_runfiles import _vendors
from gpu_runfiles._formats import names, table
from gpu_runfiles._host import driver, ld_so
from gpu_runfiles._launch.site._gpu_runfiles_find_library import ask_loader


class LibraryNotFoundError(OSError):
    """A library is nowhere that it may be taken from. The message lists the places tried."""


_MODES = {"local": os.RTLD_LOCAL, "global": os.RTLD_GLOBAL}

_lock = threading.RLock()
_folders: list[Path] = []
_paths: dict[str, Path] = {}
_handles: dict[Path, ctypes.CDLL] = {}
_global: set[Path] = set()
_failures: dict[str | Path, OSError] = {}

# A child must not start with the lock held by a thread that it doesn't have.
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


def find(name: str) -> Path:
    """Returns the file that a short name ("cublas") or a file name means. Nothing is loaded.

    The SDK is searched first, then the folders of `register_rpath`, then the system. A GPU library
    that a launched program has not pinned is not searched for at all.
    """
    file_name = _file_name(name)
    with _lock:
        _repeat_failure(file_name)
        if file_name not in _paths:
            try:
                _paths[file_name] = _search(file_name)
            except LibraryNotFoundError as error:
                _failures[file_name] = error
                raise
        return _paths[file_name]


def load(name: str, scope: Literal["local", "global"] = "local") -> ctypes.CDLL:
    """Loads what `find` finds, once. With the global scope, later libraries see its symbols."""
    if scope not in _MODES:
        raise ValueError(f'scope must be "local" or "global", and is {scope!r}')
    with _lock:
        path = find(name)
        _repeat_failure(path)
        if path not in _handles or (scope == "global" and path not in _global):
            try:
                _handles.setdefault(path, ctypes.CDLL(str(path), _MODES[scope]))
            except OSError as error:
                _failures[path] = error
                raise
            if scope == "global":
                _global.add(path)
        return _handles[path]


def register_rpath(folder: str | os.PathLike[str]) -> None:
    """Adds a folder, absolute or relative to the program's main file, for `find` and `load`."""
    # Links are not followed: a program's data is beside it in its runfiles, and not at its source.
    main = getattr(sys.modules.get("__main__"), "__file__", None)
    path = Path(os.path.abspath(os.path.join(os.path.dirname(main or ""), folder)))
    with _lock:
        if path not in _folders:
            _folders.append(path)
        _failures.clear()


def _repeat_failure(key: str | Path) -> None:
    # A new exception each time, since one that is raised again collects tracebacks.
    if failure := _failures.get(key):
        raise type(failure)(*failure.args)


def _file_name(name: str) -> str:
    if not name or "/" in name or "\0" in name:
        raise ValueError(f'{name!r} is no name of a library. Give one such as "cublas".')
    return name if names.unversioned(name) else _vendors.library_called(name) or f"lib{name}.so"


def _search(file_name: str) -> Path:
    tried = []
    if table.VARIABLE in os.environ:
        pinned, refusal = ask_loader(file_name)
        if pinned:
            return Path(pinned)
        if refusal:
            raise LibraryNotFoundError(
                f"{file_name} was not found. Tried: this program's pinned SDK, the only place that"
                f" a GPU library may come from: {refusal}."
            )
        tried.append("this program's pinned SDK")
    search_path = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    folders = [*_folders, *(Path(folder).absolute() for folder in search_path)]
    for path in _candidates(file_name, folders):
        if not names.is_link_stub(os.path.realpath(path)):
            return Path(path)
    tried += [*map(str, folders), "ld.so's cache and default folders"]
    remedy = "Install it, or name its folder with register_rpath."
    if _vendors.is_driver(file_name):
        remedy = "Install the GPU's driver, or give this container or sandbox its GPUs."
    raise LibraryNotFoundError(f"{file_name} was not found. Tried: {', '.join(tried)}. {remedy}")


def _candidates(file_name: str, folders: list[Path]) -> Iterator[str | Path]:
    # Without its development package a library has only names with versions.
    any_version = file_name.endswith(".so")
    for folder in folders:
        versioned = folder.glob(f"{glob.escape(file_name)}.[0-9]*") if any_version else ()
        newest_first = sorted(versioned, key=lambda p: names.version_order(p.name), reverse=True)
        yield from filter(Path.is_file, [folder / file_name, *newest_first])
    if any_version and (soname := ctypes.util.find_library(file_name[len("lib") : -len(".so")])):
        # Before the unversioned name, which may be a linker script, as libm.so is.
        yield from ld_so.copies(soname, {})
    yield from ld_so.copies(file_name, {})
    if _vendors.is_driver(file_name):
        yield from driver.find(_vendors.driver_searches(file_name), {}).values()
