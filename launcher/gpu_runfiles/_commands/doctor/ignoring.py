"""`--ignore CODE[:GLOB]`: findings that the user has accepted."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from gpu_runfiles._commands.doctor.report import CODES, Finding
from gpu_runfiles._formats.errors import UserError

_OPTION = "--ignore"


class Ignored(NamedTuple):
    code: str
    pattern: str

    def accepts(self, finding: Finding) -> bool:
        """The pattern has to match a whole file name, or more of the path's end."""
        matches = (fnmatchcase(f"/{file}", f"*/{self.pattern}") for file in finding.files)
        return finding.code == self.code and (not self.pattern or any(matches))


def parse(values: Sequence[str]) -> list[Ignored]:
    found = []
    for value in values:
        code, _, pattern = value.partition(":")
        code = code.strip().lower().replace("_", "-")
        if code not in CODES:
            raise UserError(
                f"{_OPTION} {value!r} names no finding. Write CODE or CODE:GLOB, with one of"
                f" {', '.join(CODES)}."
            )
        found.append(Ignored(code, pattern.strip().lstrip("/")))
    return found


def among(arguments: Sequence[str]) -> list[str]:
    """Picks the values from a program's own arguments, which may have a path after `--ignore`."""
    words = [part for word in arguments for part in re.split(f"(?<=^{_OPTION})=", word)]
    values = [value for option, value in pairwise(words) if option == _OPTION]
    return [value for value in values if re.fullmatch(r"\s*[\w-]+\s*(:.*)?", value)]
