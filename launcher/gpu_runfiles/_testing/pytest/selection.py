"""What `--test_filter` and sharding choose among pytest's tests."""

import re
from collections.abc import Sequence

import pytest


def is_name(test_filter: str) -> bool:
    """Tells `file.py::Class::test`, `Class.test` and `test[1]` from an expression for -k."""
    outside_parameters = re.sub(r"\[.*?\]", "[]", test_filter)
    has_operator = re.search(r"(^|\s)(and|or|not)\s|[()]", outside_parameters)
    return not has_operator and bool(re.search(r"::|[./[]", outside_parameters))


def named(items: Sequence[pytest.Item], name: str) -> list[pytest.Item]:
    """Returns the tests whose ids have these whole parts, in a row."""
    parts = re.compile(rf"\.{re.escape(_dotted(name))}($|[.[])")
    return [
        item
        for item in items
        # A word with a dot, such as torch.float16, may also be a part of a parameter, as for -k.
        if parts.search(f".{_dotted(item.nodeid)}") or name.lower() in item.name.lower()
    ]


def _dotted(name: str) -> str:
    path, bracket, parameters = name.partition("[")
    return re.sub(r"(\.py)?::|\.py$|/", ".", path).strip(".") + bracket + parameters


def shard(items: Sequence[pytest.Item], index: int, count: int) -> list[pytest.Item]:
    """Deals the tests out by id, since their order may differ from one process to the next."""
    return sorted(items, key=lambda item: item.nodeid)[index::count]
