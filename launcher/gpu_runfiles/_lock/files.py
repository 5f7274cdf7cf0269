"""Checks what a server says about an archive, before it gets into a lock."""

import posixpath
import re
from urllib.parse import quote

from gpu_runfiles._formats.errors import UserError

_TYPES = {
    **{name: name for name in ("tar", "tar.gz", "tar.xz", "tar.zst", "tar.bz2", "zip")},
    **{name: name for name in ("deb", "whl", "conda")},
    "tgz": "tar.gz",
    "txz": "tar.xz",
    "tzst": "tar.zst",
    "tbz2": "tar.bz2",
}
SHA256 = r"[0-9a-f]{64}"


def split_type(file_name: str) -> tuple[str, str]:
    """Returns a file's name without its ending, and the archive type that the ending means."""
    for ending, archive_type in _TYPES.items():
        if file_name.lower().endswith(f".{ending}"):
            return file_name[: -len(ending) - 1], archive_type
    raise UserError(f"{file_name!r} is no known archive. The endings are {', '.join(_TYPES)}.")


def url_path(path: str) -> str:
    normal = posixpath.normpath(path)
    if normal.partition("/")[0] in ("", ".", ".."):
        raise UserError(f"the server lists {path!r}, which is no file under its address.")
    # --distdir looks a file up by the last part of its address, undecoded.
    return quote(normal, safe="/+")


def checked_sha256(text: str, path: str) -> str:
    if not re.fullmatch(SHA256, text.lower()):
        raise UserError(f"the server gives no SHA-256 for {path}. Use one that does.")
    return text.lower()
