"""Reads YAML as text, lists and mappings that know their line. No scalar is ever a number."""

import difflib
import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import CONFLICT_MARKER

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000

# The remedy for each of PyYAML's complaints that has one likely cause.
_REMEDIES = {
    "'\\t'": "Use spaces, not tabs.",
    "values are not allowed": "Here and on the line above, put a space after `-` and `key:`, and"
    " indent keys alike.",
    "expected <block end>": "Indent it like the other lines of its list or mapping.",
}


def suggest(word: str, known: Iterable[str]) -> str:
    """Returns a sentence, with a space before it, on the nearest names; nothing if none is near."""
    nearest = difflib.get_close_matches(word, list(known), n=3)
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


@dataclass(frozen=True)
class Value:
    file: Path
    node: yaml.Node
    #: What to call it in a message.
    title: str

    @property
    def where(self) -> str:
        return f"{self.file}:{self.node.start_mark.line + 1}"

    def error(self, message: str) -> UserError:
        return UserError(f"{self.where}: {message}")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value.strip():
            raise self.error(f"{self.title} must be one word or line of text.")
        text = str(self.node.value).strip()
        if not text.isprintable():
            raise self.error(f"{text!r} has a line break or an invisible character. Remove it.")
        return text

    def choice(self, known: Collection[str]) -> str:
        word = self.text().lower()
        if word not in known:
            raise self.error(
                f"{self.text()!r} is not known as {self.title}.{suggest(word, known)}"
                f" The choices are {', '.join(known)}."
            )
        return word

    def items(self) -> list["Value"]:
        """Returns a list's items. A lone item needs no brackets."""
        if self.node.value in ("", "~", "null"):
            return []
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        return [Value(self.file, node, f"an item of {self.title}") for node in nodes]

    def pairs(self) -> list[tuple["Value", "Value"]]:
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error(f"{self.title} must be lines of `key: value`, indented alike.")
        pairs: dict[str, tuple[Value, Value]] = {}
        for key_node, node in self.node.value:
            key = Value(self.file, key_node, f"a key of {self.title}")
            if key.text() == "<<":
                raise key.error("merging with << is not supported. Write the keys out.")
            if key.text().lower() in pairs:
                raise key.error(f"{key.text()} is given twice. Remove one.")
            pairs[key.text().lower()] = key, Value(self.file, node, f"`{key.text()}`")
        return list(pairs.values())

    def fields(self, required: Collection[str], optional: Collection[str]) -> dict[str, "Value"]:
        fields = {key.choice([*required, *optional]): value for key, value in self.pairs()}
        for name in required:
            if name not in fields:
                raise self.error(f"{self.title} lacks `{name}`. Add it.")
        return fields


def read(file: Path) -> Value:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise UserError(f"there is no {file}. Write one, or give the path of yours.") from None
    if len(content) > MAX_BYTES:
        raise UserError(f"{file} is over the limit of {MAX_BYTES // 1024} KiB. Is it a gpu.yaml?")
    try:
        text = _with_plain_spaces(content)
        if marker := CONFLICT_MARKER.search(text):
            line = text.count("\n", 0, marker.start()) + 1
            raise UserError(f"{file}:{line}: it has merge conflict markers. Finish the merge.")
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(file, error) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise UserError(f"{file} is not text: {error}\nSave it as UTF-8.") from None
    except (ValueError, OverflowError):
        raise UserError(f"{file} has an impossible \\U escape or %YAML line. Remove it.") from None
    except RecursionError:
        raise UserError(f"{file} is nested too deeply to be a gpu.yaml.") from None
    if root is None:
        raise UserError(f"{file} is empty. It needs an `sdks` section.")
    _limit_expansion(file, root)
    return Value(file, root, "the file")


def _with_plain_spaces(content: bytes) -> str:
    """PyYAML takes no tab even where YAML does, and web pages are copied with no-break spaces."""
    text = content.decode(json.detect_encoding(content)).replace("\N{NO-BREAK SPACE}", " ")
    # A tab that indents is left to be refused, since its width is unknown.
    return re.sub(r"([ \t]*)([^\r\n]*)", _without_idle_tabs, text)


def _without_idle_tabs(line: re.Match[str]) -> str:
    indent, rest = line.groups()
    return ("" if rest[:1] in ("", "#") else indent) + rest.replace("\t", " ")


def _syntax_error(file: Path, error: yaml.MarkedYAMLError) -> UserError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    remedies = [text for sign, text in _REMEDIES.items() if sign in str(error.problem)]
    if error.context_mark and re.search("flow (seq|map)|quoted", str(error.context)):
        remedies.append(f"Check the bracket or quote from line {error.context_mark.line + 1} on.")
    remedy = remedies[0] if remedies else "Correct the line."
    return UserError(f"{file}:{line}: this is not YAML: {error.problem}. {remedy}")


def _limit_expansion(file: Path, root: yaml.Node) -> None:
    pending = [root]
    count = 1
    while pending:
        node = pending.pop()
        children = []
        if isinstance(node, yaml.SequenceNode):
            children = node.value
        elif isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
        count += len(children)
        if count > MAX_VALUES:
            raise UserError(
                f"{file} has over {MAX_VALUES} values once its aliases are expanded, which is the"
                " limit. Use fewer aliases."
            )
        pending += children
