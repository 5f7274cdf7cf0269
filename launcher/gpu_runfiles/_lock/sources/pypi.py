"""The `pypi` source. pip resolves it, so pip's own settings apply."""

import json
import os
import posixpath
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pip
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock import web
from gpu_runfiles._lock.document import suggest
from gpu_runfiles._lock.model import Request, Source, select

# The lock must not depend on the Python that writes it. SDK wheels are for any Python.
_ASSUMED_PYTHON = "3.12"
# A vendor's index is far smaller. A copy of a public one isn't worth the wait.
_MAX_LISTING_BYTES = web.MIB


def resolve(request: Request) -> list[Archive]:
    (source,) = request.sources
    wanted = [_requirement_name(package) for package in source.packages]
    archives = [_archive(entry, source) for entry in _pip_report(request)]
    return select(
        archives, wanted, {canonicalize_name(name) for name in source.exclude}, request.gfx
    )


def _requirement_name(package: str) -> str:
    try:
        requirement = Requirement(package)
    except InvalidRequirement:
        raise UserError(f"{package!r} is no requirement. Write NAME or NAME==VERSION.") from None
    if requirement.url or package.endswith(".whl"):
        raise UserError(f"{package!r} is an address. Write NAME==VERSION, and the index as `url`.")
    if requirement.marker:
        raise UserError(f"{package!r} has a marker, which would depend on who locks. Remove it.")
    return canonicalize_name(requirement.name)


def _pip_report(request: Request) -> list[dict[str, Any]]:
    (source,), platform = request.sources, request.platform
    series = ["manylinux1", "manylinux2010", "manylinux2014"]
    series += [*(f"manylinux_2_{minor}" for minor in range(5, 43)), "linux"]
    with tempfile.TemporaryDirectory() as scratch:
        environment = dict(os.environ)
        if index := source.mirror or source.url:
            # pip ignores an empty setting, so its other places are replaced, not cleared.
            environment |= {
                "PIP_INDEX_URL": index,
                "PIP_EXTRA_INDEX_URL": index,
                "PIP_FIND_LINKS": scratch,
                "PIP_NO_INDEX": "false",
            }
        # A folder and not `-m pip`, since under Bazel the interpreter may not know where it is.
        command = [sys.executable, os.path.dirname(pip.__file__), "install", "--dry-run", "--quiet"]
        command += ["--report=-", "--ignore-installed", "--no-input", "--only-binary=:all:"]
        command += ["--disable-pip-version-check", "--retries=2", "--timeout=60", "--no-user"]
        command += [f"--target={scratch}", f"--python-version={_ASSUMED_PYTHON}"]
        command += [f"--platform={name}_{platform.machine}" for name in series]
        constraints = Path(scratch, "constraints.txt")
        held = [f"{pin.name}==={pin.version}" for pin in request.held]
        # pip would take other text in this file for options.
        constraints.write_text("\n".join(filter(_requirement_name, held)))
        command += [f"--constraint={constraints}"]
        result = subprocess.run(
            [*command, "--", *source.packages], env=environment, capture_output=True, text=True
        )
    if result.returncode:
        said = [line for line in result.stderr.splitlines() if "neither a file nor" not in line]
        unknown = index and "(from versions: none)" in result.stderr
        hints = _nearest_names(index, map(_requirement_name, source.packages)) if unknown else ""
        raise UserError(
            f"pip found no wheels for {platform.name} in {index or 'its index'}:\n  "
            + "\n  ".join(said[-8:])
            + hints
            + "\nCheck the names and versions in `packages`, and that the index can be reached."
        )
    entries: list[dict[str, Any]] = json.loads(result.stdout)["install"]
    return entries


def _archive(entry: dict[str, Any], source: Source) -> Archive:
    metadata, download = entry["metadata"], entry["download_info"]
    file_name = unquote(posixpath.basename(urlsplit(download["url"]).path))
    sha256 = download["archive_info"].get("hashes", {}).get("sha256")
    if not sha256:
        raise UserError(f"the index gives no SHA-256 for {file_name}. Use one that does.")
    licence = metadata.get("license_expression") or metadata.get("license") or ""
    return Archive(
        name=canonicalize_name(metadata["name"]),
        version=metadata["version"],
        source=source.name,
        type="whl",
        path=file_name,
        sha256=sha256,
        # An index lays its files out as it likes, so a mirror tells nothing of the real address.
        url="" if source.mirror else download["url"].partition("#")[0],
        # Some wheels put the whole text there.
        license=licence if len(licence) < 100 and "\n" not in licence else "",
        depends=tuple(
            canonicalize_name(Requirement(text).name) for text in metadata.get("requires_dist", [])
        ),
    )


def _nearest_names(index: str, wanted: Iterable[str]) -> str:
    """Returns lines for a message, or nothing if the index has no listing."""
    address = f"{index}/index.html" if index.startswith("file:") else f"{index}/"
    try:
        page = web.read(address, _MAX_LISTING_BYTES, html=True).decode(errors="replace")
    except UserError:
        return ""
    listed = {canonicalize_name(name) for name in re.findall(r">\s*([\w.-]+)/?\s*</a>", page)}
    hints = {name: suggest(name, listed) for name in wanted if name not in listed}
    return "".join(f"\nThe index has no {name}.{hint}" for name, hint in hints.items() if hint)
