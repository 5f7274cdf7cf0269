"""The build actions of a release: `COMMAND OUTPUT LISTING...`. contents.bzl writes those."""

import json
from pathlib import Path

from gpu_runfiles._release import contents, layers, tar
from gpu_runfiles._release.listing import read


def run(command: str, output: str, *listings: str) -> None:
    if command == "layer":
        layers.write_layer(output, *listings)
    elif command == "program":
        division, sdk, app = listings
        layers.write_program(output, division, read(sdk), read(app))
    elif command == "sbom":
        from gpu_runfiles._release.sbom import sbom  # Here, so that a tar doesn't pay for it.

        Path(output).write_text(json.dumps(sbom(read(listings[0])), indent=2) + "\n")
    else:
        tar.write(output, contents.members([read(path) for path in listings]))
