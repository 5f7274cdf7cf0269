"""Writes the launcher as one zip with its bytecode: `bundler.py OUTPUT SITE SOURCE...`.

Runfiles are read-only or thrown away, so loose sources would be compiled at every launch. So would
the standard library of a hermetic Python, whose bytecode a sandbox hides. An interpreter of another
version than this one falls back on the sources.
"""

import py_compile
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

# What a test with GPUs imports, and rules_python's bootstraps.
_ASK_FOR_IMPORTS = """
import sys
at_start = set(sys.modules)
sys.path.insert(0, sys.argv[1])
import start, gpu_runfiles._commands.launch, gpu_runfiles._testing.assignment
import __future__, shutil, subprocess, tempfile
print(start.STANDARD_LIBRARY)
for name, module in sys.modules.items():
    if "." not in name and name in sys.stdlib_module_names and name not in at_start:
        print(module.__spec__.origin)
"""


def _bytecode(source: str | Path, name: str) -> bytes:
    with tempfile.NamedTemporaryFile() as scratch:
        mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(source), scratch.name, name, doraise=True, invalidation_mode=mode)
        return Path(scratch.name).read_bytes()


def _standard_modules(origins: list[str]) -> Iterator[tuple[str, Path]]:
    """A package comes whole, since its modules are looked for only where it was found."""
    for path in sorted(Path(origin) for origin in origins if origin.endswith(".py")):
        if path.name == "__init__.py":
            for inner in sorted(path.parent.rglob("*.py")):
                yield str(inner.relative_to(path.parents[1])), inner
        else:
            yield path.name, path


def _write(output: str, sources: Iterable[str]) -> None:
    with zipfile.ZipFile(output, "w") as bundle:
        for source in sorted(sources):
            name = re.sub(r".*/(?=gpu_runfiles/|runfiles/|start\.py$)", "", source)
            bundle.writestr(zipfile.ZipInfo(name), Path(source).read_bytes())
            bundle.writestr(zipfile.ZipInfo(f"{name}c"), _bytecode(source, name))


def main(output: str, site: str, *sources: str) -> None:
    _write(output, sources)
    # Every Python of a program imports this one, and would have to read the large zip's index.
    _write(site, [each for each in sources if each.endswith("/sitecustomize.py")])
    command = [sys.executable, "-I", "-S", "-B", "-c", _ASK_FOR_IMPORTS, output]
    folder, *origins = subprocess.check_output(command, text=True).splitlines()
    with zipfile.ZipFile(output, "a") as bundle:
        for name, path in _standard_modules(origins):
            bundle.writestr(zipfile.ZipInfo(f"{folder}/{name}c"), _bytecode(path, name))


if __name__ == "__main__":
    main(*sys.argv[1:])
