"""The build actions of a release: `COMMAND OUTPUT LISTING...`. rules/release.bzl writes those."""

import json
import sys
from pathlib import Path

from gpu_runfiles._errors import exit_on_error
from gpu_runfiles._release import contents, tar
from gpu_runfiles._release.listing import read


def _write(command: str, output: str, *listings: str) -> None:
    layers = [read(path) for path in listings]
    if command == "bill":
        from gpu_runfiles._release.bill import bill  # Here, so that a tar doesn't pay for it.

        Path(output).write_text(json.dumps(bill(layers[0]), indent=2) + "\n")
    else:
        tar.write(output, contents.members(layers))


def main() -> None:
    exit_on_error(lambda: _write(*sys.argv[1:]))
