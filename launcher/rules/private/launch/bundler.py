"""Writes the launcher as one zip with its bytecode: `bundler.py OUTPUT SITE SOURCE...`.

Runfiles are read-only or thrown away, so loose sources would be compiled at every launch. An
interpreter of another version than this one falls back on the sources.
"""

import py_compile
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path


def _bytecode(source: str, name: str) -> bytes:
    with tempfile.NamedTemporaryFile() as scratch:
        mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(source, scratch.name, name, doraise=True, invalidation_mode=mode)
        return Path(scratch.name).read_bytes()


def _write(output: str, sources: Iterable[str]) -> None:
    with zipfile.ZipFile(output, "w") as bundle:
        for source in sorted(sources):
            name = re.sub(r".*/(?=gpu_runfiles/|runfiles/|start\.py$)", "", source)
            bundle.writestr(zipfile.ZipInfo(name), Path(source).read_bytes())
            bundle.writestr(zipfile.ZipInfo(f"{name}c"), _bytecode(source, name))


def main(output: str, site: str, *sources: str) -> None:
    _write(output, [each for each in sources if each.endswith(".py")])
    # Every Python of a program imports this one, and would have to read the large zip's index.
    _write(site, [each for each in sources if "/_launch/site/" in each])


if __name__ == "__main__":
    main(*sys.argv[1:])
