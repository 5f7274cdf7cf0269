"""The `redist` source: any of NVIDIA's products that has a redistrib_<version>.json."""

import json
from typing import Any

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock import files, web
from gpu_runfiles._lock.document import suggest
from gpu_runfiles._lock.model import Platform, Request, Source, select

MAX_MANIFEST_BYTES = 16 * web.MIB

# NVIDIA's linux-aarch64 is not ours, which is its linux-sbsa.
_MACHINES = {
    "linux-aarch64": "Jetson (which `platforms` can't name)",
    "linux-sbsa": "linux-aarch64 (NVIDIA's linux-sbsa, for Arm servers)",
}

_Entries = dict[str, dict[str, Any]]


def resolve(request: Request) -> list[Archive]:
    (source,) = request.sources
    address = source.address_of(files.url_path(f"redistrib_{source.version}.json"))
    components = _manifest(address)
    for name in source.packages:
        if name not in components:
            hint = suggest(name, components) or f" It has {', '.join(components)}."
            raise UserError(f"{address} has no package {name}.{hint}")
    try:
        archives = [
            _archive(name, components[name], source, request.platform)
            for name in source.packages
            if name not in source.exclude
        ]
    except (LookupError, TypeError, AttributeError) as error:
        raise UserError(f"{address} is damaged ({type(error).__name__}: {error}).") from None
    return select(archives, source.packages, set(source.exclude) - {*source.packages}, request.gfx)


def _manifest(address: str) -> _Entries:
    try:
        components = _mappings(json.loads(web.read(address, MAX_MANIFEST_BYTES)))
    except web.NotFoundError as error:
        raise UserError(f"{error} Is `version` a whole release, such as 12.8.1?") from None
    except (ValueError, AttributeError, RecursionError):
        components = {}
    if not components:
        raise UserError(f"{address} is no redist manifest. Check the address.")
    return components


def _mappings(entry: dict[str, Any]) -> _Entries:
    """Each level of a manifest mixes its children with text, such as `release_date`."""
    return {key.lower(): value for key, value in entry.items() if isinstance(value, dict)}


def _archive(name: str, component: dict[str, Any], source: Source, platform: Platform) -> Archive:
    platforms = _mappings(component)
    entry = platforms.get(platform.redist) or platforms.get("linux-all")
    if entry is None:
        have = ", ".join(_MACHINES.get(each, each) for each in platforms) or "no platform"
        raise UserError(
            f"{name} has no archive for {_MACHINES.get(platform.redist, platform.name)}. It has"
            f" them for {have}. Remove it from `packages`, or change `platforms`."
        )
    if variants := _mappings(entry):
        if source.variant not in variants:
            fault = f"has no variant {source.variant}" if source.variant else "needs a variant"
            raise UserError(
                f"{name} {fault} for {platform.name}. Set `variant` to one of"
                f" {', '.join(variants)}."
            )
        entry = variants[source.variant]
    path = files.url_path(entry["relative_path"])
    return Archive(
        name=name,
        version=str(component["version"]),
        source=source.name,
        type=files.split_type(path)[1],
        path=path,
        sha256=files.checked_sha256(entry.get("sha256", ""), path),
        url=source.recorded_url(path),
        license=str(component.get("license") or ""),
    )
