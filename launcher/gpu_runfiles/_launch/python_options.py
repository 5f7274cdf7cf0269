"""Rewrites a command line of Python's on which it would not import our sitecustomize."""

from collections.abc import Sequence
from typing import NamedTuple

_ISOLATING = frozenset("EIS")

# It leaves no name behind in `__main__`.
_RUN_ISOLATED = (
    "__import__('sys').path.insert(0, __import__('sys').argv.pop(1));"
    "__import__('_gpu_runfiles_isolated').run()"
)


class _CommandLine(NamedTuple):
    #: The interpreter's own, and the letters among them.
    options: list[str]
    letters: str
    #: "-c", "-m" or "" for a script, and then what follows that.
    kind: str
    rest: list[str]


def with_set_up(arguments: Sequence[str], site: str) -> list[str]:
    """Returns arguments that mean the same, and with which Python runs what is in `site`."""
    line = _parse(arguments)
    is_reached = _ISOLATING.isdisjoint(line.letters) and ":" not in site
    if is_reached or (line.kind and not line.rest):
        return list(arguments)
    return [*line.options, "-c", _RUN_ISOLATED, site, line.kind, *line.rest]


def _parse(arguments: Sequence[str]) -> _CommandLine:
    options: list[str] = []
    letters, rest = "", list(arguments)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        word = rest.pop(0)
        if word == "--":
            break
        if word.startswith("--"):
            options.append(word)
            takes_next = word == "--check-hash-based-pycs"
        else:
            flags, letter, value = _split_at_value(word[1:])
            letters += flags
            if letter in ("c", "m"):
                options += [f"-{flags}"] if flags else []
                return _CommandLine(
                    options, letters, f"-{letter}", [value, *rest] if value else rest
                )
            options.append(word)
            takes_next = bool(letter) and not value
        if takes_next and rest:
            options.append(rest.pop(0))
    return _CommandLine(options, letters, "", rest)


def _split_at_value(group: str) -> tuple[str, str, str]:
    """Splits a group such as `IWerror` around the first letter that takes a value."""
    for index, letter in enumerate(group):
        if letter in "cmWX":
            return group[:index], letter, group[index + 1 :]
    return group, "", ""
