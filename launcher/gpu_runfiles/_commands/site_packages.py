"""Says which wheel each file of a Python environment came from."""

import base64
import csv
import os
from pathlib import Path
from typing import NamedTuple

from gpu_runfiles._commands.walk import Walker
from gpu_runfiles._formats import names
from gpu_runfiles._formats.plan import Overwritten
from gpu_runfiles._plan.scan import digest
from gpu_runfiles._vendors.tools import BUILD_TOOLS

_BUILD_TOOLS = tuple(f"/bin/{name}" for name in BUILD_TOOLS)


class Site(NamedTuple):
    #: The path of each file, by the name that Bazel would give it in a repository for its wheel.
    files: dict[str, str]
    overwritten: list[Overwritten]


def read(index: int, folder: str, walker: Walker) -> Site:
    files = list(walker.files(folder))  # First, so that each RECORD is watched before it is read.
    claims: dict[str, dict[str, str]] = {}
    for record in sorted(Path(folder).glob("*.dist-info/RECORD")):
        for row in filter(None, csv.reader(record.read_text("utf-8", "replace").splitlines())):
            claims.setdefault(row[0], {})[record.parent.stem] = "".join(row[1:2])
    site = Site({}, [])
    for name, path in files:
        hashes = claims.get(name, {"site": ""})
        owner = next(iter(hashes))
        if len(set(hashes.values())) > 1:
            actual = _as_in_a_record(digest(path))
            found = next((wheel for wheel in hashes if hashes[wheel] == actual), "")
            owner = found or "site"
            if names.unversioned(name):
                site.overwritten.append({"path": path, "wheels": list(hashes), "found": found})
        site.files[f"{owner}.{index}/site-packages/{name}"] = path
    # A wheel's programs are installed outside site-packages.
    for name in (each for each in claims if each.startswith("../") and each.endswith(_BUILD_TOOLS)):
        owner, path = next(iter(claims[name])), os.path.normpath(f"{folder}/{name}")
        if os.path.isfile(path):
            site.files[f"{owner}.{index}/bin/{os.path.basename(name)}"] = path
    return site


def _as_in_a_record(sha256: str) -> str:
    return "sha256=" + base64.urlsafe_b64encode(bytes.fromhex(sha256)).decode().rstrip("=")
