"""Writing a release's tar, for a large SDK of real wheels."""

import json
import os
import sys
import tarfile
from pathlib import Path

from benchmarks.measure import TORCH, compare, peak_megabytes, seconds
from gpu_runfiles._plan.scan import digest
from support import wheel_repositories
from support.commands import REPOSITORY, run


def main(scratch: Path) -> None:
    wheels = wheel_repositories.unpacked(*TORCH)
    files = [
        (f"{name}/{path.relative_to(folder)}", str(path), False, ("wheel", name))
        for name, folder in wheels.items()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.suffix not in (".a", ".pyc")
    ]
    paths = [path for _, path, *_ in files]
    (scratch / "listing").write_text(json.dumps({"program": "train", "files": files}))
    (scratch / "paths").write_text("\n".join(paths))
    output = scratch / "out.tar"
    action = "import sys; from gpu_runfiles._release.action import run; run(*sys.argv[1:])"
    ours = [sys.executable, "-c", action, "whole", output, scratch / "listing"]
    options = {"cwd": REPOSITORY / "launcher"}

    def write(command: list[object]) -> float:
        output.unlink(missing_ok=True)
        os.sync()
        return seconds(lambda: run(command, **options))

    compare(
        f"Writing torch's {len(files)} files, against tar cf",
        lambda: write(ours),
        lambda: write(["tar", "cf", output, "--verbatim-files-from", "-T", scratch / "paths"]),
        rounds=7,
    )
    print(f"Its peak memory: {peak_megabytes(ours, **options):.0f} MB")
    with tarfile.open(output) as tar:
        headers = sum(member.offset_data - member.offset for member in tar)
    distinct = sum({digest(path): os.path.getsize(path) for path in paths}.values())
    size = output.stat().st_size - headers
    print(f"Its size less headers, against {distinct / 1e9:.1f} GB of files: {size / distinct:.3f}")
