"""The build actions of a release: `COMMAND OUTPUT ARGUMENT...`. pack.bzl declares them."""

import json
import os
import sys
from pathlib import Path

from gpu_runfiles._release import contents, layers, tar
from gpu_runfiles._release.listing import read

_ZSTD = "--zstd="


def run(command: str, output: str, *given: str) -> None:
    # Bazel can't know which Python runs this, so it brings a module for each.
    for path in (each.removeprefix(_ZSTD) for each in given if each.startswith(_ZSTD)):
        if ".cpython-{}{}-".format(*sys.version_info) in path:
            sys.path.insert(0, os.path.abspath(path.rpartition("/backports/")[0]))
    first, *others = arguments = [each for each in given if not each.startswith(_ZSTD)]
    if command == "divide":
        layers.divide(output, first, *map(read, others))
    elif command == "layer":
        layers.write_layer(output, first, *others)
    elif command == "program":
        layers.write_program(output, first, others)
    elif command == "exclude":
        from gpu_runfiles._release.exclusion import excluded  # Here, so that a tar doesn't pay.

        asked = json.loads(os.fsdecode(Path(first).read_bytes()))
        Path(output).write_text(json.dumps(excluded(files=read(*others).files, **asked)))
    elif command == "sbom":
        from gpu_runfiles._release.sbom import sbom

        Path(output).write_text(json.dumps(sbom(read(first)), indent=2) + "\n")
    else:
        tar.write(output, contents.members([read(path) for path in arguments]))
