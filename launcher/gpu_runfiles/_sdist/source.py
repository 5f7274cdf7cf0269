"""Puts a project's source in a folder that its build may write to."""

import shutil
import tarfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from gpu_runfiles._formats.errors import UserError

_MARKS = ("pyproject.toml", "setup.py")


def lay_out(files: Mapping[str, str], folder: Path) -> Path:
    """Takes the path of each file of `src` by its name, and returns the project's folder."""
    folder.mkdir()
    if len(files) == 1 and not next(iter(files)).endswith(_MARKS):
        _unpack(*files.values(), into=folder)
    else:
        for name, path in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)
            (folder / name).chmod(Path(path).stat().st_mode | 0o600)
    marked = [path for mark in _MARKS for path in folder.rglob(mark)]
    if not marked:
        raise UserError(
            "`src` has no pyproject.toml or setup.py. Give it a source distribution, not a wheel,"
            " or all the files of a project's folder."
        )
    return min(marked, key=lambda path: len(path.parts)).parent


def _unpack(archive: str, *, into: Path) -> None:
    try:
        if zipfile.is_zipfile(archive):
            shutil.unpack_archive(archive, into, "zip")
        else:
            with tarfile.open(archive) as opened:
                # Debian 12's Python has no filters. The project's own code runs next in any case.
                opened.extraction_filter = getattr(tarfile, "data_filter", None)
                opened.extractall(into)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise UserError(
            f"{archive} can't be unpacked: {reason}. Give `src` a whole .tar.gz or .zip file."
        ) from None
