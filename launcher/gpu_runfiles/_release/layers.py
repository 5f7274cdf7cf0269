"""Divides a release into image layers, of which only the program's names the program."""

import hashlib
import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from gpu_runfiles._release import contents, tar
from gpu_runfiles._release.listing import Layer
from gpu_runfiles._release.tar import Link, Member, folders_of

#: The folder, beside the program, into which the SDK layers unpack.
SHARED = "gpu_runfiles.sdks"


def write_program(output: str, division: str, sdk: Layer, app: Layer) -> None:
    """Writes the program's layer, and a list of the members of each other layer.

    `division` gives the runfiles for each list's path.
    """
    top = f"{app.program}.runfiles/"
    own = contents.members([sdk, app])
    names_by_list: dict[str, list[str]] = json.loads(os.fsdecode(Path(division).read_bytes()))
    parts = {top + name: path for path, names in names_by_list.items() for name in names}
    further_names = {
        top + file.name: file.path
        for file in sdk.files
        if file.owner and file.owner.kind == "further name" and top + file.name in own
    }
    shared = {name: own.pop(name) for name in list(own) if _part_of(name, parts)}
    places = _places(shared, parts, further_names)
    layers: dict[str, dict[str, Member]] = {path: {} for path in names_by_list}
    for name, member in shared.items():
        layers[parts[_part_of(name, parts)]][places[name]] = member
    for path, members in layers.items():
        Path(path).write_text(json.dumps(members, sort_keys=True))

    copies = {name: path for name, path in further_names.items() if name in own}
    originals = {places[name]: each for name, each in shared.items() if name not in further_names}
    own |= _links_to_originals(copies, originals)
    tar.write(output, own | _links_to_shared(places, folders_of(own)))


def write_layer(output: str, members: str) -> None:
    listed = json.loads(Path(members).read_text()).items()
    tar.write(output, {name: one if isinstance(one, str) else Link(*one) for name, one in listed})


def _part_of(name: str, parts: Mapping[str, str]) -> str:
    """Returns the name, or that of the tree artifact that holds it. It is empty if in no part."""
    while name and name not in parts:
        name = posixpath.dirname(name)
    return name


def _places(
    shared: Mapping[str, Member], parts: Mapping[str, str], further_names: Mapping[str, str]
) -> dict[str, str]:
    """Returns where each name is in the SDK layers."""
    places = {name: f"{SHARED}/{name.partition('/')[2]}" for name in shared}
    merges: dict[str, list[str]] = {}
    for name in sorted(shared.keys() & further_names.keys()):
        merges.setdefault(_part_of(name, parts), []).append(name)
    # Bazel's name for a folder of merged wheels depends on the program's package.
    for folder, names in merges.items():
        inside = [name.removeprefix(folder) for name in names]
        stable = hashlib.sha256(json.dumps(inside).encode()).hexdigest()[:16]
        places |= {folder + each: f"{SHARED}/merged_wheels_{stable}{each}" for each in inside}
    return places


def _links_to_originals(copies: Mapping[str, str], shared: Mapping[str, Member]) -> dict[str, Link]:
    """Goes by content, since under remote execution nothing else tells a link from a copy."""
    sizes = set(map(os.path.getsize, copies.values())) - {0}
    candidates = {
        place: path
        for place, path in sorted(shared.items())
        if isinstance(path, str) and os.path.getsize(path) in sizes
    }
    _, keys = tar.identify({*copies.values(), *candidates.values()})
    alike: dict[object, list[str]] = {}
    for place, path in candidates.items():
        alike.setdefault(keys[path], []).append(place)
    return {
        name: contents.link_between(name, _most_like(name, alike[keys[path]]))
        for name, path in copies.items()
        if keys[path] in alike
    }


def _most_like(name: str, places: Sequence[str]) -> str:
    return max(places, key=lambda place: posixpath.basename(place) == posixpath.basename(name))


def _links_to_shared(places: Mapping[str, str], own_folders: set[str]) -> dict[str, Member]:
    """Links the highest folders that hold nothing of the program's own."""
    links: dict[str, str] = {}
    for name, place in places.items():
        while posixpath.dirname(name) not in own_folders:
            name, place = posixpath.dirname(name), posixpath.dirname(place)
        links[name] = place
    return {name: contents.link_between(name, place) for name, place in links.items()}
