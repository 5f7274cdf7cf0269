"""Writes apt repositories and redist folders in the shapes that AMD and NVIDIA publish."""

import json
import lzma
from pathlib import Path

from support.packages import Contents, sha256, tarball


def _ar(members: dict[str, bytes]) -> bytes:
    archive = b"!<arch>\n"
    for name, content in members.items():
        archive += f"{name:<16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(content):<10}`\n".encode()
        archive += content + b"\n" * (len(content) % 2)
    return archive


def release_folder(repository: Path, suite: str = "jammy") -> Path:
    """Returns the folder of the Release file. A suite that ends with / is a flat repository's."""
    return repository / (suite if suite.endswith("/") else f"dists/{suite}")


def write_release(folder: Path) -> None:
    """Writes a Release file that lists the indexes as they are now."""
    lines = [
        f" {sha256(index)} {index.stat().st_size} {index.relative_to(folder)}\n"
        for index in sorted(folder.rglob("Packages*"))
    ]
    (folder / "Release").write_text("Origin: test\nSHA256:\n" + "".join(lines))


def publish_deb(
    repository: Path,
    name: str,
    version: str,
    contents: Contents,
    depends: str = "",
    *,
    suite: str = "jammy",
    architecture: str = "amd64",
    component: str = "main",
    **fields: str,
) -> Path:
    """Adds a package to an apt repository. `pre_depends="x"` gives the field Pre-Depends."""
    given = {"package": name, "version": version, "architecture": architecture, "depends": depends}
    control = "".join(
        f"{key.replace('_', '-').title()}: {value}\n"
        for key, value in (given | fields).items()
        if value
    )
    file_name = f"{name}_{version.split(':')[-1]}_{architecture}.deb"
    relative = f"pool/{component}/{name[0]}/{name}/{file_name}"
    path = repository / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tarball({"./control": control.encode()}, "gz"),
        "data.tar.xz": tarball({f"./{file}": data for file, data in contents.items()}, "xz"),
    }
    path.write_bytes(_ar(members))
    folder = release_folder(repository, suite)
    machines = ["amd64", "arm64"] if architecture == "all" else [architecture]
    places = [folder / component / f"binary-{machine}" for machine in machines]
    for place in [folder] if suite.endswith("/") else places:
        place.mkdir(parents=True, exist_ok=True)
        with (place / "Packages").open("a") as index:
            index.write(f"{control}Filename: {relative}\nSHA256: {sha256(path)}\n\n")
        (place / "Packages.xz").write_bytes(
            lzma.compress((place / "Packages").read_bytes(), preset=0)
        )
    write_release(folder)
    return path


def publish_redist(
    folder: Path,
    version: str,
    component: str,
    contents: Contents,
    *,
    platform: str = "linux-x86_64",
    variant: str | None = None,
) -> Path:
    """Adds a component's archive, with its one top folder, and lists it in the manifest."""
    top = f"{component}-{platform}-{version}{f'_{variant}' if variant else ''}-archive"
    relative = f"{component}/{platform}/{top}.tar.xz"
    path = folder / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(tarball({f"{top}/{file}": data for file, data in contents.items()}, "xz"))
    file = folder / f"redistrib_{version}.json"
    manifest = json.loads(file.read_text()) if file.exists() else {"release_date": "2025-01-01"}
    entry = manifest.setdefault(
        component, {"name": component, "license": "CUDA Toolkit", "version": version}
    )
    record = {"relative_path": relative, "sha256": sha256(path), "size": str(path.stat().st_size)}
    if variant:
        entry.setdefault(platform, {})[variant] = record
    else:
        entry[platform] = record
    file.write_text(json.dumps(manifest, indent=4))
    return path
