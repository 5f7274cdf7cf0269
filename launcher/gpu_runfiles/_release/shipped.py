"""Which of an SDK's files a program may need at run time."""

import re
from collections import defaultdict

from gpu_runfiles import _names
from gpu_runfiles._plan.trees import sdk_trees
from gpu_runfiles._release.listing import Layer, Runfile

#: Matches the path of a licence text. third_party/tree.bzl has the same words.
NOTICE = re.compile("licen[cs]e|copying|copyright|notice|eula", re.IGNORECASE)

FOR_LINKING = re.compile(r"\.l?a$|/stubs/[^/]+\.so[\d.]*$")
_FOR_BUILDING = re.compile(r"/(cmake|pkgconfig|pkg-config)/")
_FOR_READING = re.compile(
    r"^/(docs?|man|samples)/"
    r"|/share/([^/]+/)?(docs?|doc-base|examples|gtk-doc|html|info|lintian|man|samples)/"
    r"|/(README|CHANGELOG)[^/]*$|\.(html|md|pdf|rst)$"
)


def shipped(layer: Layer) -> list[Runfile]:
    roots = _roots(layer)
    return [file for file in layer.files if not file.owner or _is_needed(file, roots)]


def _roots(layer: Layer) -> dict[str, str]:
    """Returns the root of each file of a user's tree, which may lie in a folder such as docs."""
    by_label: dict[str, dict[str, str]] = defaultdict(dict)
    for file in layer.files:
        if file.owner and file.owner.kind == "tree":
            by_label[file.owner.name][file.name] = file.path
    return {name: tree.folder for tree in sdk_trees(by_label.items()) for name in tree.files}


def _is_needed(file: Runfile, roots: dict[str, str]) -> bool:
    assert file.owner
    path = file.name.removeprefix(roots.get(file.name) or file.name.partition("/")[0])
    if FOR_LINKING.search(path):
        return False
    # A wheel's code may read any of its files, and the plan may name any library.
    if file.owner.kind not in ("locked", "tree") or _names.unversioned(path):
        return True
    return not (_FOR_BUILDING.search(path) or _FOR_READING.search(path)) or bool(
        NOTICE.search(path)
    )
