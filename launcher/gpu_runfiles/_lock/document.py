"""Reads YAML as text, lists and mappings that know their line. No scalar is ever a number."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from gpu_runfiles._errors import UserError

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000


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
        return str(self.node.value).strip()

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
        if self.node.value == "":
            return []
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        return [Value(self.file, node, f"an item of {self.title}") for node in nodes]

    def pairs(self) -> list[tuple["Value", "Value"]]:
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error(f"{self.title} must be lines of `key: value`, indented alike.")
        pairs: dict[str, tuple[Value, Value]] = {}
        for key_node, node in self.node.value:
            key = Value(self.file, key_node, f"a key of {self.title}")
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
        root = yaml.compose(content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "Use spaces, not tabs." if "\\t" in str(error.problem) else "Correct the line."
        raise UserError(f"{file}:{line}: this is not YAML: {error.problem}. {remedy}") from None
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not text: {error}\nSave it as UTF-8.") from None
    except RecursionError:
        raise UserError(f"{file} is nested too deeply to be a gpu.yaml.") from None
    if root is None:
        raise UserError(f"{file} is empty. It needs an `sdks` section.")
    _limit_expansion(file, root)
    return Value(file, root, "the file")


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
