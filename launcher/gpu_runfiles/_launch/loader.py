"""Puts the loader and its table into an environment, and proves that they work."""

import os
from collections.abc import Iterable, Mapping

from gpu_runfiles._formats import table
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._host import python
from gpu_runfiles._launch import process

FILE_NAME = "libgpu_runfiles.so"

# ld.so splits LD_AUDIT at colons, and drops longer entries without a word.
_LONGEST_PATH = 254
# The kernel's limit on one variable, less the name.
_LONGEST_TABLE = 128 * 1024 - 64

_STATIC_TLS = "glibc.rtld.optional_static_tls="
# loader/static_tls.c counts on this much, and starts a process anew if it needs more.
_SPARE_TLS_BYTES = 4096


def install(environment: dict[str, str], loader: str, rows: Iterable[table.Row]) -> None:
    text = table.encode(rows)
    if len(text) > _LONGEST_TABLE:
        raise UserError(
            f"these SDKs need a table of {len(text)} bytes, and a variable holds"
            f" {_LONGEST_TABLE}. Name narrower folders."
        )
    environment[table.VARIABLE] = os.fsdecode(text)
    modules = environment.get("LD_AUDIT", "").split(":")
    others = [module for module in modules if module and os.path.basename(module) != FILE_NAME]
    # The last module has the last word.
    environment["LD_AUDIT"] = ":".join(
        [*others, _usable_path(loader, environment.get("TEST_TMPDIR"))]
    )
    _reserve_static_tls(environment)


def is_installed(environment: Mapping[str, str]) -> bool:
    last = environment.get("LD_AUDIT", "").rpartition(":")[2]
    is_ours = os.path.basename(last) == FILE_NAME and os.path.exists(last)
    return is_ours and table.VARIABLE in environment


def _reserve_static_tls(environment: dict[str, str]) -> None:
    tunables = list(filter(None, environment.get("GLIBC_TUNABLES", "").split(":")))
    asked = [each.removeprefix(_STATIC_TLS) for each in tunables if each.startswith(_STATIC_TLS)]
    try:
        size = max(int(asked[-1], 0), _SPARE_TLS_BYTES)
    except (IndexError, ValueError):
        size = _SPARE_TLS_BYTES
    others = [each for each in tunables if not each.startswith(_STATIC_TLS)]
    environment["GLIBC_TUNABLES"] = ":".join([*others, f"{_STATIC_TLS}{size}"])


def prove(environment: Mapping[str, str]) -> None:
    """ld.so only warns if it can't load the module, and the program would get the host's SDK."""
    loader = environment["LD_AUDIT"].rpartition(":")[2]
    probe = {
        "LD_AUDIT": loader,
        table.VARIABLE: environment[table.VARIABLE],
        "_GPU_RUNFILES_PROBE": "1",
    }
    answer = process.output_of([python.real(), "-I", "-S", "-c", ""], probe).strip()
    if answer != "gpu_runfiles is ready":
        raise UserError(
            f"the loader {loader} can't be used, so the program was not started.\n"
            f"  {answer or 'Python is not dynamically linked with glibc.'}\n"
            "Build or install it again for this machine, on a file system that allows execution."
        )


def _fits(path: str) -> bool:
    return ":" not in path and len(os.fsencode(path)) <= _LONGEST_PATH


def _usable_path(loader: str, test_folder: str | None) -> str:
    for path in (os.path.abspath(loader), os.path.realpath(loader)):
        if _fits(path):
            return path
    if test_folder:
        import tempfile  # Few launches come here.

        # Bazel removes the first after the test, and a sandbox has a /tmp of its own.
        for parent in (os.path.abspath(test_folder), "/tmp"):
            if _fits(f"{parent}/tmp12345678/{FILE_NAME}"):
                link = os.path.join(tempfile.mkdtemp(dir=parent), FILE_NAME)
                os.symlink(path, link)
                return link
    fault = "has a colon in it" if ":" in path else f"is over {_LONGEST_PATH} bytes long"
    raise UserError(
        f"the path of the loader {fault}, which ld.so can't take: {path}\n"
        "Move the program, or Bazel's output base, to another folder."
    )
