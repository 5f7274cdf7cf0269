"""The build action that writes bytecode. rules/private/packages/bytecode.bzl declares it."""

import os
import posixpath
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from gpu_runfiles._formats.errors import UserError

# With a checked hash, the bytes don't depend on a file's date, and Python notices an edited source.
_COMPILE = """
import sys
del sys.path[0]
import py_compile
mode = py_compile.PycInvalidationMode.CHECKED_HASH
for line in sys.stdin:
    name, source, start = line.rstrip("\\n").split("\\t")
    try:
        output = start + "." + sys.implementation.cache_tag + ".pyc"
        py_compile.compile(source, output, name, doraise=True, invalidation_mode=mode)
    except py_compile.PyCompileError:
        pass  # Wheels have templates, and files for other Pythons. An import would say so.
"""


def run(_command: str, interpreter: str, version: str, listing: str, *outputs: str) -> None:
    """Each line of the listing is a runfile, a tab and its path.

    `outputs` has pairs of a folder among the runfiles, and the folder to write in its place.
    """
    environment = {name: value for name, value in os.environ.items() if name[:6] != "PYTHON"}
    # Before Python 3.11, the order of a set in bytecode depends on the seed.
    environment["PYTHONHASHSEED"] = "0"
    flags = ["-S", "-s", "-B", "-W", "ignore", "-X", "utf8", "-c"]
    if not _starts([interpreter, *flags, ""], environment):
        # Bytecode is the same on every machine, so a cross build can use its own Python.
        if version != "{}.{}".format(*sys.version_info):
            return
        interpreter = sys.executable
    places = dict(zip(outputs[::2], outputs[1::2], strict=True))
    sources = (line.split("\t") for line in Path(listing).read_text("utf-8").splitlines())
    work = "".join(f"{name}\t{path}\t{_start_of(name, places)}\n" for name, path in sources)
    result = subprocess.run(
        [interpreter, *flags, _COMPILE],
        input=work,
        env=environment,
        capture_output=True,
        encoding="utf-8",
    )
    if result.returncode:
        raise UserError(f"{interpreter} failed to write bytecode. Build again.\n{result.stderr}")


def _starts(command: list[str], environment: Mapping[str, str]) -> bool:
    try:
        return not subprocess.run(
            command, input=b"", env=environment, capture_output=True
        ).returncode
    except OSError:
        return False


def _start_of(source: str, places: Mapping[str, str]) -> str:
    """Returns the path of a source's bytecode, up to the name of the Python."""
    folder, name = posixpath.split(source.removesuffix(".py"))
    place = runfile = posixpath.join(folder, "__pycache__", name)
    while place not in places:
        place = posixpath.dirname(place)
    return f"{places[place]}/{runfile[len(place) :].lstrip('/')}"
