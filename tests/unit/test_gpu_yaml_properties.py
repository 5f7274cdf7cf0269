"""Whatever gpu.yaml holds, it is read or refused; however a wish is spelled, it is one wish."""

import dataclasses
import re

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock import requirements
from support.commands import REPOSITORY
from support.damage import damaged_bytes, damaged_structure
from support.seeded import seeded

EVERY_KEY = (REPOSITORY / "tests/compat/format_1/gpu.yaml").read_text()
STRUCTURE = yaml.load(EVERY_KEY, yaml.BaseLoader)

YAML_PIECES = st.sampled_from(
    [*"-?:,[]{}#&*!|>'\"%@`\\\t\r\n \0\x85\ufeff", "&a ", "*a", "!!int ", "<<: ", "---\n", "sdks: "]
)
UNORDERED = ("platforms", "gfx", "packages", "exclude", "components")
CASELESS = ("platforms", "gfx", "packages", "exclude", "kind", "name", "variant", "sha256")


@pytest.fixture
def read(tmp_path):
    def read(content: bytes):
        (tmp_path / "gpu.yaml").write_bytes(content)
        wished = requirements.read(tmp_path / "gpu.yaml")
        return wished.platforms, [
            (sdk.name, sdk.gfx, [dataclasses.replace(each, where="") for each in sdk.sources])
            for sdk in wished.sdks
        ]

    return read


@seeded(300)
@given(
    st.binary()
    | st.lists(YAML_PIECES | st.text(max_size=3)).map(lambda pieces: "".join(pieces).encode())
    | damaged_bytes(EVERY_KEY.encode(), YAML_PIECES.map(str.encode))
    | damaged_structure(STRUCTURE).map(lambda value: yaml.safe_dump(value).encode())
)
@example(rb'sdks: "\U00110000"')
@example(rb'sdks: "\UFFFFFFFF"')
@example(rb'sdks: {"\ud800": a, "\ud800": b}')
def test_any_content_is_read_or_refused_by_name(read, tmp_path, content):
    try:
        read(content)
    except UserError as error:
        message = str(error).encode()
    else:
        return
    assert message.startswith(bytes(tmp_path / "gpu.yaml"))


def respelled(draw, value, key=""):
    """Changes order, case and spacing wherever they mean nothing."""
    any_case = st.sampled_from([str.lower, str.upper, str.title])
    if isinstance(value, dict):
        return {
            name if key == "sdks" else draw(any_case)(name): respelled(draw, value[name], name)
            for name in draw(st.permutations(list(value)))
        }
    if isinstance(value, list):
        if key in UNORDERED:
            value = draw(st.permutations(value + value[: draw(st.integers(0, 1))]))
        items = [respelled(draw, item, key) for item in value]
        return items[0] if len(items) == 1 and draw(st.booleans()) else items
    if key == "packages":
        value = re.sub(r"[=<>,]+", draw(st.sampled_from([r"\g<0>", r" \g<0> "])), value)
    if key == "url":
        value += draw(st.sampled_from(["", "/"]))
    return draw(any_case)(value) if key in CASELESS else value


@st.composite
def spellings(draw) -> bytes:
    text = yaml.safe_dump(
        respelled(draw, STRUCTURE),
        sort_keys=False,
        width=10_000,
        indent=draw(st.integers(2, 8)),
        default_flow_style=draw(st.sampled_from([None, False, True])),
        default_style=draw(st.sampled_from([None, '"', "'"])),
        explicit_start=draw(st.booleans()),
    )
    if draw(st.booleans()):
        text = re.sub(r"'([\d.]+)'", r"\1", text)
    text = text.replace(": ", draw(st.sampled_from([": ", ":   ", ":\t", ":\xa0"])))
    endings = ["", "  ", "\t", " # Größe", "\t# note", "\n", "\n\t", "\n\t# note"]
    text = text.replace("\n", draw(st.sampled_from(endings)) + "\n")
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])))


@seeded(60)
@given(spellings())
def test_every_spelling_gives_one_result(read, content):
    assert read(content) == read(EVERY_KEY.encode())
