"""The names of AMD's GPU architectures. names.bzl is tested on the same cases."""

import re

# The length is fixed, since MIOpen appends a count of compute units: gfx90a68, gfx942130.
GFX = r"gfx(?:1\d|[6-9])\d[0-9a-f]"
#: The same in a package's name, where an x stands for any digit: gfx94X is a family.
GFX_FAMILY = re.compile(r"gfx(?:1\d|[6-9])[\dx][0-9a-fx](?![0-9a-z])")


def named_in(path: str) -> list[str]:
    return re.findall(GFX, path) if "gfx" in path else []
