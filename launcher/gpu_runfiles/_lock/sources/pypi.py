"""The `pypi` source. pip resolves it, with its own settings for indexes."""

import dataclasses
import json
import posixpath
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._formats.names import wheel_name
from gpu_runfiles._lock import web
from gpu_runfiles._lock.addresses import without_credentials
from gpu_runfiles._lock.document import suggest
from gpu_runfiles._lock.model import Request, Source, select
from gpu_runfiles._lock.progress import say
from gpu_runfiles._lock.sources import pip_client
from gpu_runfiles._vendors import VENDORS

# A vendor's index is far smaller. A copy of a public one isn't worth the wait.
_MAX_LISTING_BYTES = web.MIB


def resolve(request: Request) -> list[Archive]:
    (source,) = request.sources
    wanted = [_requirement_name(package) for package in source.packages]
    settings = pip_client.users_settings(request.platform)
    if index := source.mirror or source.url:
        elsewhere = ("extra-index-url", "find-links", "no-index")
        settings = {name: value for name, value in settings.items() if name not in elsewhere}
        settings["index-url"] = index
    entries = _pip_report(request, settings)
    archives = [_archive(entry, source) for entry in entries]
    excluded = {wheel_name(name) for name in source.exclude}
    addresses = {
        archive.name: entry["download_info"]["url"]
        for archive, entry in zip(archives, entries, strict=True)
    }
    return [
        each if each.sha256 else _hashed(each, addresses[each.name], settings)
        for each in select(archives, wanted, excluded, request.gfx)
    ]


def _hashed(archive: Archive, address: str, settings: Mapping[str, str]) -> Archive:
    say(f"  Downloading {archive.path} for its hash, which the index doesn't give.")
    parts = urlsplit(address)
    for index in f"{settings.get('index-url', '')} {settings.get('extra-index-url', '')}".split():
        # pip's report has no login.
        if urlsplit(without_credentials(index))[:2] == parts[:2]:
            address = parts._replace(netloc=urlsplit(index).netloc).geturl()
    return dataclasses.replace(archive, sha256=web.sha256(address))


def _requirement_name(package: str) -> str:
    try:
        requirement = Requirement(package)
    except InvalidRequirement:
        raise UserError(f"{package!r} is no requirement. Write NAME or NAME==VERSION.") from None
    if requirement.url or package.endswith(".whl"):
        raise UserError(f"{package!r} is an address. Write NAME==VERSION, and the index as `url`.")
    if requirement.marker:
        raise UserError(f"{package!r} has a marker, which would depend on who locks. Remove it.")
    return wheel_name(requirement.name)


def _pip_report(request: Request, settings: Mapping[str, str]) -> list[dict[str, Any]]:
    (source,), platform = request.sources, request.platform
    index = source.mirror or source.url
    python = source.python or pip_client.DEFAULT_PYTHON
    with tempfile.TemporaryDirectory() as scratch:
        constraints = Path(scratch, "constraints.txt")
        held = [f"{pin.name}==={pin.version}" for pin in request.held]
        # pip would take other text in this file for options.
        constraints.write_text("\n".join(filter(_requirement_name, held)))
        options = [f"--target={scratch}", f"--constraint={constraints}"]
        result = pip_client.resolve(platform, python, settings, [*options, "--", *source.packages])
    if result.returncode:
        _reject_source_packages(result.stderr)
        if not index:
            _reject_placeholders(result.stderr)
        said = [line for line in result.stderr.splitlines() if "neither a file nor" not in line]
        unknown = index and "(from versions: none)" in result.stderr
        hints = _nearest_names(index, map(_requirement_name, source.packages)) if unknown else ""
        raise UserError(
            f"pip found no wheels for {platform.name} in {index or 'its index'}:\n  "
            + "\n  ".join(said[-8:])
            + hints
            + "\nCheck the names and versions in `packages`, and that the index can be reached."
        )
    report = json.loads(result.stdout)
    if report["environment"] != pip_client.markers(platform, python):
        raise UserError(
            f"pip {report['pip_version']} can't be made to resolve for {platform.name}. Lock with"
            " `bazel run @gpu_runfiles//:cli`, which brings a pip that can."
        )
    entries: list[dict[str, Any]] = report["install"]
    return entries


def _reject_source_packages(said: str) -> None:
    for name, wheels in (each for vendor in VENDORS for each in vendor.source_packages.items()):
        if re.search(rf"No matching distribution found for {name}(?![\w.-])", said):
            raise UserError(
                f"{name} is a source package, which chooses wheels for the machine that installs"
                f" it. List those wheels in its place: {wheels}."
            )


def _reject_placeholders(said: str) -> None:
    """The public index has a source package of that name, which downloads the wheel."""
    lacking = re.search(r"satisfies the requirement ([\w.-]+).*\(from versions: none\)", said)
    name = wheel_name(lacking[1]) if lacking else ""
    for vendor in VENDORS:
        if vendor.own_index and re.fullmatch(vendor.own_index[0], name):
            raise UserError(
                f"pip's index has no wheel of {name}. {vendor.maker} publishes that only in its"
                f" own. Give the source `url: {vendor.own_index[1]}`."
            )


def _archive(entry: dict[str, Any], source: Source) -> Archive:
    metadata, download = entry["metadata"], entry["download_info"]
    file_name = unquote(posixpath.basename(urlsplit(download["url"]).path))
    licence = metadata.get("license_expression") or metadata.get("license") or ""
    return Archive(
        name=wheel_name(metadata["name"]),
        version=metadata["version"],
        source=source.name,
        type="whl",
        path=file_name,
        sha256=download["archive_info"].get("hashes", {}).get("sha256", ""),
        # An index lays its files out as it likes, so a mirror tells nothing of the real address.
        url="" if source.mirror else download["url"].partition("#")[0],
        # Some wheels put the whole text there.
        license=licence if len(licence) < 100 and "\n" not in licence else "",
        depends=tuple(
            wheel_name(Requirement(text).name) for text in metadata.get("requires_dist", [])
        ),
    )


def _nearest_names(index: str, wanted: Iterable[str]) -> str:
    """Returns lines for a message, or nothing if the index has no listing."""
    address = f"{index}/index.html" if index.startswith("file:") else f"{index}/"
    try:
        page = web.read(address, _MAX_LISTING_BYTES, html=True).decode(errors="replace")
    except UserError:
        return ""
    listed = {wheel_name(name) for name in re.findall(r">\s*([\w.-]+)/?\s*</a>", page)}
    hints = {name: suggest(name, listed) for name in wanted if name not in listed}
    return "".join(f"\nThe index has no {name}.{hint}" for name, hint in hints.items() if hint)
