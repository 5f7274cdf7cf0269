"""The `archive` source: one tarball or zip."""

import re
from urllib.parse import unquote

from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock import files, web
from gpu_runfiles._lock.model import Request
from gpu_runfiles._lock.progress import say


def resolve(request: Request) -> list[Archive]:
    (source,) = request.sources
    file_name = source.file or unquote(source.url.partition("?")[0].rpartition("/")[2])
    stem, archive_type = files.split_type(file_name)
    path = files.url_path(file_name)
    if not request.gfx.keeps(stem):
        return []
    sha256 = source.sha256
    if not sha256:
        say(f"  Downloading {file_name} for its hash. `sha256` in gpu.yaml would save this.")
        address = source.url if source.url and not source.mirror else source.address_of(path)
        sha256 = web.sha256(address)
    in_name = re.search(r"\d+(?:\.\d+)+[a-z0-9]*", stem)
    return [
        Archive(
            name=re.sub(r"[^a-z0-9.+_-]", "-", stem.lower()),
            version=source.version or (in_name[0] if in_name else "0"),
            source=source.name,
            type=archive_type,
            path=path,
            sha256=sha256,
            url=source.url,
        )
    ]
