"""Reserves static thread-local storage for the libraries that start with the program.

With an audit module, ld.so lays that storage out before it loads them. Without more room,
jemalloc and the sanitizers die with "cannot allocate memory in static TLS block".
"""

import os
import struct
import sys

from gpu_runfiles._launch import process

_TUNABLE = "glibc.rtld.optional_static_tls"

# Enough for a child that preloads jemalloc or tcmalloc by itself. The amount comes out of every
# thread's stack, so anything more is measured.
_SPARE_BYTES = 4096

_PT_INTERP, _PT_TLS = 3, 7


class _Segments:
    interpreter: str | None = None
    tls_bytes = 0


def reserve(environment: dict[str, str], program: str) -> None:
    tunables = list(filter(None, environment.get("GLIBC_TUNABLES", "").split(":")))
    kept = [tunable for tunable in tunables if not tunable.startswith(f"{_TUNABLE}=")]
    asked = [_number(tunable.partition("=")[2]) for tunable in tunables if tunable not in kept]
    needed = _SPARE_BYTES + _measure(environment, program)
    if not asked or asked[-1] < needed:
        environment["GLIBC_TUNABLES"] = ":".join([*kept, f"{_TUNABLE}={needed}"])


def _number(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        return 0


def _measure(environment: dict[str, str], program: str) -> int:
    ld_so = _segments(program).interpreter
    if ld_so is None and (environment.get("LD_PRELOAD") or os.path.exists("/etc/ld.so.preload")):
        program = sys.executable  # It is a script, and the interpreter stands in for its own.
        ld_so = _segments(program).interpreter
    if ld_so is None or not os.path.basename(ld_so).startswith("ld-") or "musl" in ld_so:
        return 0  # Only glibc's ld.so lists a program's libraries without running it.
    listing = process.output_of(
        [ld_so, os.path.realpath(program)], {**environment, "LD_TRACE_LOADED_OBJECTS": "1"}
    )
    paths = [line.strip().rpartition(" (")[0].rpartition(" => ")[2] for line in listing.split("\n")]
    return sum(_segments(path).tls_bytes for path in paths)


def _segments(path: str) -> _Segments:
    found = _Segments()
    try:
        with open(path, "rb") as file:
            magic, offset, count = struct.unpack("<5s27xQ16xH6x", file.read(64))
            if magic != b"\x7fELF\x02":
                return found
            file.seek(offset)
            headers = list(struct.iter_unpack("<I4xQ16xQQQ", file.read(56 * count)))
            for kind, start, file_size, memory_size, alignment in headers:
                if kind == _PT_TLS:
                    found.tls_bytes = memory_size + alignment
                elif kind == _PT_INTERP:
                    file.seek(start)
                    found.interpreter = os.fsdecode(file.read(file_size - 1))
    except (OSError, struct.error):  # A short script, or a name such as linux-vdso.so.1.
        pass
    return found
