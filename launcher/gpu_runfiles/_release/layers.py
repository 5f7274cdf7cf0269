"""Divides a release into image layers, of which only the program's names the program.

A layer holds parts. Each part has a folder that is named after its content, so that programs with
different pins can share an image. The program's runfiles are links into those folders.
"""

import collections
import hashlib
import json
import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gpu_runfiles._release import contents, tar
from gpu_runfiles._release.further_names import with_originals
from gpu_runfiles._release.listing import Layer
from gpu_runfiles._release.tar import Link, Member, folders_of

#: The folder, beside the program, into which the other layers unpack.
SHARED = "gpu_runfiles.sdks"


class _Part(NamedTuple):
    """As layers.bzl describes it."""

    #: The path of its layer's list of members.
    layer: str
    title: str
    root: str
    #: The start of its runfiles' names that varies with the workspace, such as the repository.
    prefix: str


def divide(output: str, division: str, sdk: Layer, app: Layer) -> None:
    """Writes the list of the program's members, and that of each other layer."""
    asked = json.loads(os.fsdecode(Path(division).read_bytes()))
    top = f"{app.program}.runfiles/"
    members = contents.members([sdk, app])
    runfiles = dict.fromkeys(name.removeprefix(top) for name in members)
    for name, original in with_originals(runfiles, **asked["further_names"]).items():
        members[top + name] = contents.link_between(name, original)
    parts = {top + name: _Part(*part) for part, names in asked["parts"] for name in names}
    homes = {name: part for name in members if (part := _home(name, members, parts))}
    layers: dict[str, dict[str, dict[str, Member]]] = {part[0]: {} for part, _ in asked["parts"]}
    for name, part in homes.items():
        layers[part.layer].setdefault(part.title, {})[_in_part(name, part)] = members.pop(name)
    for path, listed in layers.items():
        Path(path).write_text(json.dumps(listed, sort_keys=True))
    links = _links(homes, folders_of(members), top)
    Path(output).write_text(json.dumps([members, links], sort_keys=True))


def _home(name: str, members: Mapping[str, Member], parts: Mapping[str, _Part]) -> _Part | None:
    """A link that leaves its part works only among the program's runfiles, so it stays there."""
    holder = name
    while holder and holder not in parts:
        holder = posixpath.dirname(holder)
    part, member = parts.get(holder), members[name]
    if part and isinstance(member, Link):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), member.target))
        return part if target in members and _home(target, members, parts) == part else None
    return part


def _in_part(name: str, part: _Part) -> str:
    """Leaves out the program's name, and the part's prefix."""
    return name.partition("/")[2].removeprefix(part.prefix).lstrip("/")


def _links(
    homes: Mapping[str, _Part], own_folders: set[str], top: str
) -> dict[str, tuple[str, str]]:
    """Returns the title of the part that each of the program's links leads into, and where to."""
    names = collections.defaultdict(list)
    for name, part in homes.items():
        names[part].append(name)
    users = collections.Counter(folder for own in names.values() for folder in folders_of(own))
    mixed = own_folders | {folder for folder, count in users.items() if count > 1}
    links = {}
    for name, part in homes.items():
        # Through a link to an archive's `bin`, `bin/..` would not be the whole SDK.
        while users[top + part.root] < 2 and posixpath.dirname(name) not in mixed:
            name = posixpath.dirname(name)
        links[name] = part.title, _in_part(name, part)
    return links


def write_layer(output: str, listed: str, folders_output: str) -> None:
    """Also writes the folder of each part, by its title."""
    parts = {title: _members(each) for title, each in json.loads(Path(listed).read_text()).items()}
    known = tar.checksums(member for each in parts.values() for member in each.values())
    folders = {}
    members: dict[str, Member] = {}
    for title, own in parts.items():
        content = [(name, known[one] if isinstance(one, str) else one) for name, one in own.items()]
        digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
        folders[title] = f"{SHARED}/{title.partition('~')[0]}-{digest}"
        members |= {f"{folders[title]}/{name}": member for name, member in own.items()}
    tar.write(output, members, known)
    Path(folders_output).write_text(json.dumps(folders))


def write_program(output: str, listed: str, of_layers: Iterable[str]) -> None:
    own, links = json.loads(Path(listed).read_text())
    folders = dict(
        item for path in of_layers for item in json.loads(Path(path).read_text()).items()
    )
    members = _members(own)
    for name, (title, inner) in links.items():
        members[name] = contents.link_between(name, f"{folders[title]}/{inner}")
    tar.write(output, members)


def _members(listed: Mapping[str, Any]) -> dict[str, Member]:
    return {name: one if isinstance(one, str) else Link(*one) for name, one in listed.items()}
