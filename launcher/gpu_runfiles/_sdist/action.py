"""The action of `gpu_py_sdist`: `action.py REQUEST LISTING`. sdist/build.bzl writes both."""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from gpu_runfiles._formats.errors import UserError, exit_on_error
from gpu_runfiles._sdist import architectures, backend, source


def main(request: str, listing: str) -> None:
    asked = json.loads(request)
    files = dict(line.split("\t") for line in Path(listing).read_text("utf-8").splitlines())
    try:
        with tempfile.TemporaryDirectory() as scratch:
            wheel = _build(files, asked["archs"], asked["own_variables"], Path(scratch))
            shutil.copy(wheel, asked["wheel"])
    except UserError as error:
        raise UserError(f"{asked['label']}: {error}") from None
    _install(asked["wheel"], Path(asked["installed"], "site-packages"))


def _build(files: dict[str, str], archs: list[str], own: list[str], scratch: Path) -> Path:
    project = source.lay_out(files, scratch / "source")
    (scratch / "home").mkdir()
    # Python's own settings name the compiler that it was built with, which may not be here.
    defaults = {"CC": "cc", "CXX": "c++", "SOURCE_DATE_EPOCH": "315532800"}
    ours = {"HOME": f"{scratch}/home", **architectures.variables(archs, scratch / "toolkit")}
    chosen = {name: os.environ[name] for name in own if name in os.environ and name != "PATH"}
    return backend.build_wheel(
        project, scratch / "wheel", {**defaults, **os.environ, **ours, **chosen}
    )


def _install(wheel: str, site_packages: Path) -> None:
    """Scripts, headers and data, which pip puts outside site-packages, are left out."""
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            top, _, rest = member.filename.partition("/")
            if top.endswith(".data"):
                scheme, _, member.filename = rest.partition("/")
                if scheme not in ("platlib", "purelib") or not member.filename:
                    continue
            path = archive.extract(member, site_packages)
            if member.external_attr >> 16 & 0o111:
                os.chmod(path, 0o755)


if __name__ == "__main__":
    exit_on_error(lambda: main(*sys.argv[1:]))
