"""The folders that the command line works on, and keeps its cache in."""

import glob
import os
import sys
from collections.abc import Sequence

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._launch import loader

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
LOADER = os.path.join(PACKAGE, loader.FILE_NAME)


def cache() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.path.join(home, "gpu_runfiles"))


def real(given: Sequence[str]) -> list[str]:
    """Takes the values of --sdk. With none, returns this Python's folders of wheels."""
    if given:
        return list(dict.fromkeys(map(_existing, given)))
    found = dict.fromkeys(os.path.realpath(entry) for entry in sys.path if os.path.isdir(entry))
    return [each for each in found if os.access(each, os.R_OK) and has_wheel_metadata(each)]


def has_wheel_metadata(folder: str) -> bool:
    return any(name.endswith(".dist-info") for name in os.listdir(folder))


def _existing(folder: str) -> str:
    if not os.path.isdir(folder):
        raise UserError(f"--sdk {folder} is not a folder. Give it that of an unpacked SDK.")
    if os.path.exists(os.path.join(folder, "pyvenv.cfg")):
        inside = glob.glob(os.path.join(glob.escape(folder), "lib/python*/site-packages"))
        folder = min(inside, default=folder)
    return os.path.realpath(folder)
