"""Where each file of merged wheels goes. merge.bzl has the reasons."""

import re
from collections import defaultdict
from collections.abc import Iterable

from gpu_runfiles._formats import architectures, names
from gpu_runfiles._vendors import MERGED_ROOT

_IN_SITE = re.compile(r"(.*/site-packages)/(([^/]+)/.+)")


def places(runfiles: Iterable[str]) -> dict[str, str]:
    """Returns the runfile for each path in the root."""
    pattern = re.compile(f"/site-packages/{MERGED_ROOT.parent}/([^/]+)/(.+)")
    parts = [(match[1], match[2], name) for name in runfiles if (match := pattern.search(name))]
    shared = [
        part for part, _, _ in parts if re.fullmatch(rf"{MERGED_ROOT.shared_prefix}\d+", part)
    ]
    taken = {max(shared), *MERGED_ROOT.apart} if shared else {part for part, _, _ in parts}
    found: dict[str, str] = {}
    for part, name, runfile in parts:
        folder, _, file = name.partition("/")
        wanted = [] if name.endswith((".py", ".pyc")) else [name]
        if folder == "lib":
            is_linked = "/" not in file and (file.endswith(".a") or names.unversioned(file))
            files = filter(None, (file, names.unversioned(file))) if is_linked else ()
            wanted = [f"{lib}/{each}" for each in files for lib in ("lib", "lib64")]
        for place in wanted if part in taken else ():
            found.setdefault(place, runfile)
    return found


def overlay_places(runfiles: Iterable[str]) -> dict[str, str]:
    """The same for the folders whose libraries are in one wheel, and have kernels in another."""
    files = [(match, name) for name in runfiles if (match := _IN_SITE.fullmatch(name))]
    libraries, kernels = defaultdict(set), defaultdict(set)
    for match, _ in files:
        site, path, top = match.groups()
        if architectures.named_in(path):
            kernels[top].add(site)
        elif names.unversioned(path):
            libraries[top].add(site)
    split = {top: sites for top, sites in libraries.items() if kernels[top] - sites}
    found: dict[str, str] = {}
    for match, runfile in files:
        site, path, top = match.groups()
        # With its metadata, the folder goes by the name of the wheel that has the libraries.
        is_metadata = path.endswith(".dist-info/METADATA")
        for folder, sites in split.items():
            if top == folder or (is_metadata and site in sites):
                found.setdefault(f"{folder}/site-packages/{path}", runfile)
    return found


PLACES = {"root": places, "overlay": overlay_places}
