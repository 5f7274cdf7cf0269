"""A cold fetch of real CUDA wheels from loopback, against http_archive on the same files."""

import json
import sys
from pathlib import Path

from benchmarks.measure import compare, seconds
from support.bazel import new_workspace
from support.commands import run
from support.packages import sha256
from support.server import serve

WHEELS = [
    "nvidia-cublas==13.1.1.3",
    "nvidia-cuda-nvrtc==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cufft==12.0.0.61",
    "nvidia-curand==10.4.0.35",
    "nvidia-nvjitlink==13.4.92",
]

BUILD = 'filegroup(name = "all", srcs = glob(["**"]), visibility = ["//visibility:public"])'


# Without its optimizing compiler the JVM hashes slowly, so each byte costs more on both sides.
JVMS = {"Bazel's own JVM settings": "4", "the JVM's quick compiler alone": "1"}


def main(scratch: Path) -> None:
    with serve(scratch / "site") as site, new_workspace(scratch, is_large=True) as workspace:
        run([sys.executable, "-m", "pip", "download", "--no-deps", "-d", site.folder, *WHEELS])
        wheels = sorted(site.folder.iterdir())
        archives = [path.rename(path.with_name(f"w{n}.zip")) for n, path in enumerate(wheels)]
        places = {path.stem: (f"{site.url}/{path.name}", sha256(path)) for path in archives}
        sources = [
            {"kind": "archive", "name": name, "url": url, "sha256": digest}
            for name, (url, digest) in places.items()
        ]
        workspace.lock(json.dumps({"sdks": {"cuda": {"sources": sources}}}))
        rules = "@bazel_tools//tools/build_defs/repo:http.bzl"
        plain = f'http_archive = use_repo_rule("{rules}", "http_archive")\n' + "".join(
            f"http_archive({name=}, {url=}, sha256={digest!r}, build_file_content={BUILD!r})\n"
            for name, (url, digest) in places.items()
        )
        workspace.use_sdks("cuda", more=plain)

        def cold(*targets: str) -> float:
            workspace.bazel("clean", "--expunge")
            workspace.bazel("build", "@platforms//os:linux", "--repository_cache=")
            run(["sync"])
            return seconds(lambda: workspace.bazel("build", *targets, "--repository_cache="))

        for title, level in JVMS.items():
            with workspace.configured(f"startup --host_jvm_args=-XX:TieredStopAtLevel={level}"):
                compare(
                    f"Cold fetch with {title}, against http_archive",
                    lambda: cold("@cuda"),
                    lambda: cold(*(f"@{name}//:all" for name in places)),
                    rounds=11,
                )
        cold("@cuda")
        tree = workspace.repository("cuda.linux-x86_64")
        everything = [tree, *tree.parent.glob("[!@]*archive_w*")]
        on_disk, unpacked = (
            int(run(["du", "-sck", *folders]).stdout.split()[-2])
            for folders in (everything, [tree])
        )
        print(f"Disk used, against the unpacked files: {on_disk / unpacked:.3f}")
