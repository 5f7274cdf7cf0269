"""The environment and the signals that a launch began with, before Python changed them."""

import _signal  # type: ignore[import-not-found]
import os
from typing import NamedTuple


class Handover(NamedTuple):
    environment: dict[str, str]
    #: Bit N - 1 is set if signal N was ignored.
    ignored_signals: int


def read(word: str) -> Handover:
    """Takes what the stub passes: a descriptor that has the variables, a colon, and the bits."""
    descriptor, ignored_signals = map(int, word.split(":"))
    with open(descriptor, "rb") as file:
        file.seek(0)
        return Handover(parse(file.read()), ignored_signals)


def of_this_process(environment: dict[str, str]) -> Handover:
    """Python ignores SIGPIPE and SIGXFSZ as it starts, so what its caller did with them is lost."""
    ignores_children = _signal.getsignal(_signal.SIGCHLD) == _signal.SIG_IGN
    return Handover(environment, ignores_children << (_signal.SIGCHLD - 1))


def parse(block: bytes) -> dict[str, str]:
    """Takes variables in the form of /proc/self/environ. Of two with one name, the first counts."""
    environment: dict[str, str] = {}
    for entry in os.fsdecode(block).split("\0"):
        name, has_value, value = entry.partition("=")
        if name and has_value:
            environment.setdefault(name, value)
    return environment
