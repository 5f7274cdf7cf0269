"""What Bazel says is in one layer of a release."""

import json
import os
import posixpath
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from gpu_runfiles._formats.lockfile import RECORDS, Record


class Owner(NamedTuple):
    """The package of a file in the SDK layer, as the rules' PackageInfo has it."""

    kind: Literal["archive", "sdk", "wheel", "further name"]
    root: str
    label: str


class Runfile(NamedTuple):
    name: str
    #: Where this action can read it.
    path: str
    #: Whether its rule made it as a link, whose text is its content.
    is_link: bool
    owner: Owner | None


class Layer(NamedTuple):
    program: str
    files: list[Runfile]
    #: The paths of those beside the runfiles, by their names.
    executables: dict[str, str]
    #: The names of empty files.
    empty: list[str]
    #: The names that the layer beneath has.
    beneath: list[str]
    #: Further names for files there, which are to be links.
    aliases: dict[str, str]


def read(path: str) -> Layer:
    with open(path, "rb") as file:
        listing = json.loads(os.fsdecode(file.read()))
    files = [file for fields in listing["files"] for file in _expand(*fields)]
    more = listing.get("executables", {}), listing.get("empty", []), listing.get("beneath", [])
    return Layer(listing["program"], files, *more, listing.get("aliases", {}))


def records(layer: Layer) -> Iterator[tuple[str, Record]]:
    """Yields each archive of the layer's locked SDKs, after its SDK's root."""
    for file in layer.files:
        if file.owner and file.owner.kind == "archive":
            root = file.owner.root
            if file.name.startswith(root + RECORDS):
                with open(file.path, "rb") as record:
                    yield root, json.load(record)


def _expand(name: str, path: str, is_link: bool, owner: Any) -> Iterator[Runfile]:
    name = posixpath.normpath(name)
    if is_link or not os.path.isdir(path):
        yield Runfile(name, path, is_link, Owner(*owner) if owner else None)
        return
    for inner in sorted(os.listdir(path)):
        yield from _expand(f"{name}/{inner}", f"{path}/{inner}", False, owner)
