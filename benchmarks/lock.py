"""Resolving ROCm in Debian's real index, against unpacking that index and no more."""

import json
import lzma
import sys
import urllib.request
from pathlib import Path

from benchmarks.measure import compare, peak_megabytes, seconds
from support.commands import REPOSITORY, run
from support.server import serve
from toolbox import debian

INDEX = "dists/bookworm/main/binary-amd64/Packages.xz"


def main(scratch: Path) -> None:
    with serve(scratch / "site") as site:
        (site.folder / INDEX).parent.mkdir(parents=True)
        for path in (INDEX, "dists/bookworm/Release"):
            urllib.request.urlretrieve(debian.mirror() + path, site.folder / path)
        source = {"kind": "apt", "url": site.url, "suite": "bookworm", "packages": "libamdhip64-5"}
        (scratch / "gpu.yaml").write_text(json.dumps({"sdks": {"rocm": {"sources": [source]}}}))
        command = [sys.executable, "-m", "gpu_runfiles", "lock", scratch / "gpu.yaml"]

        def lock(runner):
            (scratch / "gpu.lock.json").unlink(missing_ok=True)
            return runner(command, cwd=REPOSITORY / "launcher")

        def unpack() -> bytes:
            return lzma.decompress((site.folder / INDEX).read_bytes())

        count = unpack().count(b"\nPackage: ") + 1
        compare(
            f"Locking among {count} packages, against unpacking the index",
            lambda: seconds(lambda: lock(run)),
            lambda: seconds(unpack),
            rounds=5,
        )
        print(f"Its peak memory: {lock(peak_megabytes):.0f} MB")
