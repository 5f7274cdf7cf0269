"""Writes the launcher as one zip with its bytecode: `bundler.py OUTPUT SOURCE...`.

Runfiles are read-only or thrown away, so loose sources would be compiled at every launch. An
interpreter of another version than this one falls back on the sources.
"""

import py_compile
import re
import sys
import tempfile
import zipfile
from pathlib import Path


def main(output: str, *sources: str) -> None:
    with zipfile.ZipFile(output, "w") as bundle, tempfile.NamedTemporaryFile() as scratch:
        for source in sorted(sources):
            name = re.sub(r".*/(?=gpu_runfiles/|runfiles/|start\.py$)", "", source)
            mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
            py_compile.compile(source, scratch.name, name, doraise=True, invalidation_mode=mode)
            bundle.writestr(zipfile.ZipInfo(name), Path(source).read_bytes())
            bundle.writestr(zipfile.ZipInfo(f"{name}c"), Path(scratch.name).read_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
