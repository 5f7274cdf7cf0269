"""Finds out whether this glibc slows down calls between libraries under an audit module."""

import os
import subprocess
from collections.abc import Iterator, Mapping

from gpu_runfiles._commands.doctor.report import Finding
from gpu_runfiles._host import ld_so, python


def findings(loader: str, launched: Mapping[str, str]) -> Iterator[Finding]:
    if _profiles_calls(loader, launched):
        major, minor = ld_so.glibc_version()
        yield Finding(
            "warning",
            "slow-calls",
            f"Under the loader, this host's glibc {major}.{minor} sends each call between lazily"
            " bound libraries through its profiler, which makes a short call tens of times slower.",
            "Set LD_BIND_NOW=1 for the program, or use glibc 2.35 or later.",
        )


def _profiles_calls(loader: str, launched: Mapping[str, str]) -> bool:
    """The version doesn't tell, since Red Hat's 2.28 has the cure that came with 2.35.

    To profile, ld.so binds lazily even a library that is linked with `-z now`, as the loader is.
    """
    # LD_PRELOAD can't take a path with a space in it.
    folder, name = os.path.split(loader)
    environment = {**launched, "LD_PRELOAD": f"./{name}", "LD_DEBUG": "reloc"}
    environment.pop("LD_DEBUG_OUTPUT", None)
    command = [python.real(), "-I", "-S", "-c", ""]
    log = subprocess.run(command, cwd=folder, env=environment, capture_output=True).stderr
    return os.fsencode(f"relocation processing: ./{name} (lazy)") in log
