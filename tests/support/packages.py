"""Writes wheels and conda packages, and the indexes that list them."""

import hashlib
import io
import json
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import zstandard

#: A file's content, or with `str` the target of a symbolic link.
Contents = Mapping[str, bytes | str]


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def tarball(contents: Contents, compression: str = "") -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as tar:
        for name, content in contents.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                tar.addfile(member)
            else:
                member.size, member.mode = len(content), 0o755
                tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def publish_wheel(
    index: Path,
    name: str,
    version: str,
    files: Mapping[str, bytes],
    requires: Sequence[str] = (),
    tag: str = "py3-none-manylinux_2_17_x86_64",
) -> Path:
    """Adds a wheel, with its metadata beside it, to a simple index."""
    base = f"{name.replace('-', '_')}-{version}"
    path = index / name / f"{base}-{tag}.whl"
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nLicense: MIT\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in files.items():
            wheel.writestr(member, content)
        wheel.writestr(f"{base}.dist-info/METADATA", metadata)
        wheel.writestr(f"{base}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
        wheel.writestr(f"{base}.dist-info/RECORD", "")
    path.with_name(f"{path.name}.metadata").write_text(metadata)
    links = [
        f'<a href="{each.name}#sha256={sha256(each)}" data-core-metadata="true">{each.name}</a>'
        for each in sorted(path.parent.glob("*.whl"))
    ]
    (path.parent / "index.html").write_text("<!DOCTYPE html>\n" + "\n".join(links))
    return path


def publish_conda(
    channel: Path,
    name: str,
    version: str,
    contents: Contents,
    depends: Sequence[str] = (),
    subdir: str = "linux-64",
) -> Path:
    """Adds a .conda package to a channel."""
    for folder in {subdir, "noarch"}:
        (channel / folder).mkdir(parents=True, exist_ok=True)
        if not (channel / folder / "repodata.json").exists():
            empty = {"info": {"subdir": folder}, "packages": {}, "packages.conda": {}}
            (channel / folder / "repodata.json").write_text(json.dumps(empty))
    base = f"{name}-{version}-0"
    path = channel / subdir / f"{base}.conda"
    info = {
        "info/paths.json": json.dumps({"paths": [{"_path": each} for each in contents]}).encode(),
        "info/licenses/LICENSE": f"Licence of {name}".encode(),
    }
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        package.writestr(f"info-{base}.tar.zst", zstandard.compress(tarball(info)))
        package.writestr(f"pkg-{base}.tar.zst", zstandard.compress(tarball(contents)))
    repodata = json.loads((channel / subdir / "repodata.json").read_text())
    repodata["packages.conda"][path.name] = {
        "name": name,
        "version": version,
        "build": "0",
        "build_number": 0,
        "depends": list(depends),
        "license": "MIT",
        "sha256": sha256(path),
        "subdir": subdir,
    }
    (channel / subdir / "repodata.json").write_text(json.dumps(repodata))
    return path
