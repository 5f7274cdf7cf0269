"""The text of the table that the loader answers from. loader/table.c reads it.

A header with a checksum is followed by one row a line, with tabs between the fields. A RUNFILE is
an absolute path, or else is made one by the first `base` row under which it exists.

    serve NAME RUNFILE            what a GPU library's name means, for everyone
    named NAME RUNFILE            the same, for requests that are no path
    bundled NAME RUNFILE ENDING   one copy of several, for paths that end with ENDING
    private NAME RUNFILE SCOPE    another library, for requesters in SCOPE; * is everyone
    scope SCOPE RUNFILE           a folder whose files are in SCOPE
    gpu STEM, gpu-pattern GLOB    libraries that are refused unless they are served
    driver STEM, driver-pattern GLOB
                                  libraries that are the host's
    driver-folder PATH            where the host has those
    machine STEM, machine-pattern GLOB
                                  others that are the host's, unless they are served
    tool-folder GLOB              paths of a profiler's own files. None of these three kinds is
                                  refused anything, nor is what they load
    toolkit PATH                  a host's toolkit, whose libraries only its own files get
    third-party GLOB              stems that are not refused for lying there
    prefer RUNFILE PATH           the host's file to load in this one's place
    allow GLOB                    exceptions to refusal
    damaged STEM TEXT             what a refusal says, if the SDK's copy can't be used
    remedy TEXT                   what any other refusal advises
    base PREFIX PATH              runfiles under PREFIX are under PATH
    include PATH                  a file with more rows
    content RUNFILE SIZE SUM      its `fingerprint`; another file in its place is refused
    pin DIGEST                    stands for all contents; the variable and the file must agree
    made-on NAME BOOT_ID          where the other rows were made
    launcher WORD                 the command that makes them anew on another machine, a row a word
"""

import os
import zlib
from collections.abc import Iterable

from gpu_runfiles._formats.errors import UserError

Row = tuple[str, ...]

VARIABLE = "_GPU_RUNFILES_TABLE"


def encode(rows: Iterable[Row]) -> bytes:
    lines = []
    for row in rows:
        for field in row:
            if "\t" in field or "\n" in field:
                raise UserError(f"{field!r} has a tab or a line break in it. Rename it.")
        lines.append("\t".join(row) + "\n")
    body = os.fsencode("".join(lines))
    return b"gpu_runfiles table 1 %d\n%s" % (zlib.adler32(body), body)


def fingerprint(path: str) -> tuple[str, str]:
    """Returns a file's size, and a checksum of its ends. An ELF file has its build ID there."""
    half = 1 << 15
    with open(path, "rb") as file:
        size, first = os.fstat(file.fileno()).st_size, file.read(half)
        file.seek(max(half, size - half))
        return str(size), str(zlib.adler32(first + file.read(half)))


def decode(text: bytes) -> list[Row]:
    """Returns the rows of a table, with those of the file that it includes."""
    rows = [tuple(line.split("\t")) for line in os.fsdecode(text).split("\n")[1:-1]]
    for (path,) in select(rows, "include"):
        with open(path, "rb") as file:
            rows += decode(file.read())
    return rows


def select(rows: Iterable[Row], kind: str) -> list[Row]:
    """Returns the fields of the rows of one kind."""
    return [row[1:] for row in rows if row[0] == kind]


def locations(bases: Iterable[Row], runfile: str) -> list[str]:
    """Returns the paths that `runfile` may have, given the fields of the `base` rows."""
    if runfile.startswith("/"):
        return [runfile]
    return [
        path + runfile[len(prefix) :] if prefix else f"{path}/{runfile}"
        for prefix, path in bases
        if not prefix or f"{runfile}/".startswith(f"{prefix}/")
    ]
