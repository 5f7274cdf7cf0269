"""The build actions of a release: `COMMAND OUTPUT LISTING...`. rules/release.bzl writes those."""

import json
from pathlib import Path

from gpu_runfiles._release import contents, tar
from gpu_runfiles._release.listing import read


def run(command: str, output: str, *listings: str) -> None:
    layers = [read(path) for path in listings]
    if command == "sbom":
        from gpu_runfiles._release.sbom import sbom  # Here, so that a tar doesn't pay for it.

        Path(output).write_text(json.dumps(sbom(layers[0]), indent=2) + "\n")
    else:
        tar.write(output, contents.members(layers))
