"""Finds the nearest names in an index that lists its projects."""

import re
from collections.abc import Iterable

from packaging.utils import canonicalize_name

from gpu_runfiles._errors import UserError
from gpu_runfiles._lock import web
from gpu_runfiles._lock.document import suggest

# A vendor's index is far smaller. A copy of a public one isn't worth the wait.
_MAX_BYTES = web.MIB


def nearest_names(index: str, wanted: Iterable[str]) -> str:
    """Returns lines for a message, or nothing if the index has no listing."""
    address = f"{index}/index.html" if index.startswith("file:") else f"{index}/"
    try:
        page = web.read(address, _MAX_BYTES, html=True).decode(errors="replace")
    except UserError:
        return ""
    listed = {canonicalize_name(name) for name in re.findall(r">\s*([\w.-]+)/?\s*</a>", page)}
    hints = {name: suggest(name, listed) for name in wanted if name not in listed}
    return "".join(f"\nThe index has no {name}.{hint}" for name, hint in hints.items() if hint)
