"""Strategies that damage a good file in one place."""

import copy

from hypothesis import strategies as st

_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.just(1.5) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


@st.composite
def damaged_bytes(draw, content: bytes, insertions=None) -> bytes:
    """Replaces a few bytes, or all from some place on."""
    start = draw(st.sampled_from(range(len(content))))
    end = start + draw(st.sampled_from([0, 1, 2, 20, len(content)]))
    inserted = draw(st.binary(max_size=2) if insertions is None else insertions)
    return content[:start] + inserted + content[end:]


def _places(value, name=""):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            inner_name = key if isinstance(key, str) else f"{name}[]"
            yield inner_name, value, key
            yield from _places(value[key], inner_name)


@st.composite
def damaged_structure(draw, whole):
    """Removes or replaces one value. A rare key is as likely to be hit as a common one."""
    damaged = copy.deepcopy(whole)
    by_name = {}
    for name, parent, key in _places(damaged):
        by_name.setdefault(name, []).append((parent, key))
    parent, key = draw(st.sampled_from(by_name[draw(st.sampled_from(list(by_name)))]))
    if draw(st.integers(0, 3)) == 0:
        del parent[key]
    else:
        parent[key] = draw(_VALUES)
    return damaged
