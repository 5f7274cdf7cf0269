"""Which of an SDK's files a program may need at run time."""

import re

from gpu_runfiles._formats import names
from gpu_runfiles._release.listing import Layer, Runfile

NOTICE = re.compile("|".join(names.NOTICE_WORDS), re.IGNORECASE)
FOR_LINKING = re.compile(rf"\.l?a$|{names.STUBS}[^/]+\.so[\d.]*$")
_FOR_BUILDING = re.compile(r"/(cmake|pkgconfig|pkg-config)/")
_FOR_READING = re.compile(
    r"^/(docs?|man|samples)/"
    r"|/share/([^/]+/)?(docs?|doc-base|examples|gtk-doc|html|info|lintian|man|samples)/"
    r"|/(README|CHANGELOG)[^/]*$|\.(html|md|pdf|rst)$"
)


def shipped(layer: Layer) -> list[Runfile]:
    return [file for file in layer.files if not file.owner or _is_needed(file)]


def _is_needed(file: Runfile) -> bool:
    assert file.owner
    path = file.name.removeprefix(file.owner.root)
    if FOR_LINKING.search(path):
        return False
    # A wheel's code may read any of its files, and the plan may name any library.
    if file.owner.kind not in ("archive", "sdk") or names.unversioned(path):
        return True
    return not (_FOR_BUILDING.search(path) or _FOR_READING.search(path)) or bool(
        NOTICE.search(path)
    )
