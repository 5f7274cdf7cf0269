"""Writes the source of a library to link against in place of NVIDIA's driver."""

import re
from pathlib import Path

# Macros add these to a function's name in code that has a default stream for each thread.
_ENDINGS = ("", "_ptds", "_ptsz")


def write(output: str, *headers: str) -> None:
    """It defines every name that could be a function's. A name too many harms no link."""
    text = "".join(Path(header).read_text("utf-8", "replace") for header in headers)
    names = {name + ending for name in re.findall(r"\bcu[A-Z]\w+", text) for ending in _ENDINGS}
    Path(output).write_text("".join(f"void {name}(void) {{}}\n" for name in sorted(names)))
