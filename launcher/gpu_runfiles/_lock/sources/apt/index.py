"""Reads the packages that an apt repository lists."""

import gzip
import hashlib
import io
import lzma
import posixpath
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock import web
from gpu_runfiles._lock.addresses import without_credentials
from gpu_runfiles._lock.model import Platform, Source
from gpu_runfiles._lock.progress import say

MAX_RELEASE_BYTES = 16 * web.MIB
MAX_INDEX_BYTES = 256 * web.MIB
_MAX_PARAGRAPH_BYTES = 4 * web.MIB

# The smallest download first.
_UNPACKERS: dict[str, Callable[[io.BytesIO], Any]] = {
    ".xz": lzma.open,
    ".gz": gzip.open,
    "": nullcontext,
}
# deb822 would build every field of every package, and few are needed.
_FIELDS = re.compile(
    r"\n(Package|Version|Architecture|Essential|Depends|Pre-Depends|Provides|Filename|SHA256):"
    r"(.*(?:\n[ \t].*)*)",
    re.IGNORECASE,
)


class Package(NamedTuple):
    name: str
    version: str
    #: These two are parsed only for the few packages that need it.
    depends: str
    provides: str
    essential: bool
    file: str
    sha256: str
    source: Source


def read(source: Source, platform: Platform) -> Iterator[Package]:
    is_flat = source.suite.endswith("/")
    folder = source.suite if is_flat else f"dists/{source.suite}"
    base = source.address_of(posixpath.normpath(folder)).removesuffix("/.")
    release = _release(base)
    hashes = {
        path.removeprefix("./"): sha256.lower()
        for sha256, path in re.findall(r"(?m)^ +([0-9a-fA-F]{64}) +\d+ +(\S+)\s*$", release)
    }
    indexes = _indexes(hashes)
    wanted = ["Packages"] if is_flat else _paths(source, platform, release, indexes)
    for path in wanted:
        if path not in indexes:
            raise UserError(
                f"the Release file in {base} has no SHA-256 for {path}. It has them for"
                f" {', '.join(sorted(indexes)) or 'no index'}. Check `components` and `platforms`."
            )
        address, content = _download(base, path, hashes)
        for paragraph in _paragraphs(address, content):
            fields = {key.lower(): value.strip() for key, value in _FIELDS.findall(paragraph)}
            if fields.get("architecture") in (platform.debian, "all"):
                yield _package(fields, source, address)


def _release(base: str) -> str:
    try:
        content = web.read(f"{base}/Release", MAX_RELEASE_BYTES)
    except web.NotFoundError as error:
        try:
            content = web.read(f"{base}/InRelease", MAX_RELEASE_BYTES)
        except web.NotFoundError:
            raise UserError(f"{error} There is no InRelease either. Is `suite` right?") from None
    return content.decode(errors="replace")


def _indexes(hashes: dict[str, str]) -> set[str]:
    plain = {re.sub(r"\.(xz|gz)$", "", path) for path in hashes}
    return {path for path in plain if posixpath.basename(path) == "Packages"}


def _paths(source: Source, platform: Platform, release: str, indexes: set[str]) -> Iterator[str]:
    for component in source.components or ("main",):
        yield f"{component}/binary-{platform.debian}/Packages"
        # With this field, each architecture's index repeats the one for `all`.
        repeated = "No-Support-for-Architecture-all: Packages" in release
        if not repeated and (shared := f"{component}/binary-all/Packages") in indexes:
            yield shared


def _download(base: str, path: str, hashes: dict[str, str]) -> tuple[str, bytes]:
    """A Release file also lists forms of an index that the server doesn't keep."""
    absent = []
    for name in (path + ending for ending in _UNPACKERS if path + ending in hashes):
        address = f"{base}/{name}"
        say(f"  Reading {without_credentials(address)}")
        try:
            content = web.read(address, MAX_INDEX_BYTES)
        except web.NotFoundError as error:
            absent.append(error)
            continue
        if hashlib.sha256(content).hexdigest() != hashes[name]:
            raise UserError(
                f"{address} doesn't have the SHA-256 that the Release file gives. The repository"
                " may be in the middle of an update. Try again later."
            )
        return address, content
    raise absent[0]


def _paragraphs(address: str, content: bytes) -> Iterator[str]:
    rest = b""
    for chunk in web.capped(_unpacked(address, content), MAX_INDEX_BYTES, f"{address}, unpacked,"):
        *whole, rest = (rest + chunk.replace(b"\r", b"")).split(b"\n\n")
        if len(rest) > _MAX_PARAGRAPH_BYTES:
            raise UserError(f"{address} has an entry over the limit of 4 MiB. Is it an index?")
        yield from ("\n" + paragraph.decode(errors="replace") for paragraph in whole)
    yield "\n" + rest.decode(errors="replace")


def _unpacked(address: str, content: bytes) -> Iterator[bytes]:
    unpack = _UNPACKERS[posixpath.splitext(address)[1]]
    try:
        with unpack(io.BytesIO(content)) as stream:
            while chunk := stream.read(web.MIB):
                yield chunk
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"{address} is damaged: {error}.") from None


def _package(fields: dict[str, str], source: Source, address: str) -> Package:
    if not (fields.get("package") and fields.get("version")):
        raise UserError(f"{address} is damaged: an entry lacks its name or its version.")
    return Package(
        name=fields["package"],
        version=fields["version"],
        depends=f"{fields.get('pre-depends', '')},{fields.get('depends', '')}",
        provides=fields.get("provides", ""),
        essential=fields.get("essential") == "yes",
        file=fields.get("filename", ""),
        sha256=fields.get("sha256", ""),
        source=source,
    )
