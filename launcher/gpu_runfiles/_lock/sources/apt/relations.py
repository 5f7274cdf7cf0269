"""Debian's versions, and the relations between packages."""

import logging
import operator
import re
from typing import NamedTuple

from debian.deb822 import PkgRelation
from debian.debian_support import NativeVersion

from gpu_runfiles._formats.errors import UserError

# It would print a line of its own before ours.
logging.getLogger("debian.deb822").disabled = True

# A lone < or > is an old spelling, which allows equal versions.
_OPERATORS = {
    "<<": operator.lt,
    "<=": operator.le,
    "<": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.ge,
    ">>": operator.gt,
}


def version_key(version: str) -> NativeVersion:
    try:
        return NativeVersion(version)
    except ValueError:
        raise UserError(f"{version!r} is no Debian version.") from None


class Relation(NamedTuple):
    name: str
    operator: str = ""
    version: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.operator} {self.version})" if self.operator else self.name

    def allows(self, version: str) -> bool:
        """`version` is empty for a virtual package that is provided without one."""
        if not (self.operator and version):
            return not self.operator
        return bool(_OPERATORS[self.operator](version_key(version), version_key(self.version)))


def parse(field: str) -> list[list[Relation]]:
    """Returns a field such as Depends as a list of needs, each a list of alternatives."""
    needs = [PkgRelation.parse_relations(need)[0] for need in field.split(",") if need.strip()]
    relations = [[Relation(one["name"], *(one["version"] or ())) for one in need] for need in needs]
    for relation in (relation for need in relations for relation in need):
        # The library takes what it can't parse for a name.
        if not re.fullmatch(r"[^\s(]+", relation.name) or relation.operator not in (
            "",
            *_OPERATORS,
        ):
            raise UserError(f"the index is damaged: {str(relation)!r} is no package relation.")
    return relations


def parse_requirement(text: str) -> Relation:
    if match := re.fullmatch(r"([a-z0-9][\w.+-]*)(?:==?([\w.+:~-]+))?", text):
        return Relation(match[1], "=", match[2]) if match[2] else Relation(match[1])
    raise UserError(f"{text!r} is no apt package. Write NAME or NAME=VERSION.")
