"""`gpu-runfiles run`: plans and launches a command on unpacked trees, with no Bazel."""

import os
import shutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from gpu_runfiles._commands import instead, unpacked
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._launch import environment, process


def run(sdks: Sequence[str], allow_host: Sequence[str], command: Sequence[str]) -> NoReturn:
    inherited = _starting_environment()
    # Python ignores SIGPIPE and SIGXFSZ as it starts, so what the caller did with those is lost.
    ignores_children = signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN
    program = shutil.which(command[0])
    if program is None:
        raise UserError(f"there is no executable {command[0]!r}. Check its name and PATH.")
    resolved, planned = unpacked.plan(sdks, allow_host, inherited)
    instead.run_if_asked(resolved, lambda: planned.inventory, command[1:])
    planned.require_loadable()
    for warning in planned.warnings():
        print(f"gpu_runfiles: {warning}", file=sys.stderr)
    launched = environment.build(resolved, program)
    process.become(program, command, launched, ignores_children << (signal.SIGCHLD - 1))


def _starting_environment() -> dict[str, str]:
    """Returns the environment without the LC_CTYPE that Python adds in a C locale."""
    inherited = dict(os.environ)
    at_start = Path("/proc/self/environ")
    if at_start.exists():
        inherited.pop("LC_CTYPE", None)
        for entry in os.fsdecode(at_start.read_bytes()).split("\0"):
            if entry.startswith("LC_CTYPE="):
                inherited["LC_CTYPE"] = entry.partition("=")[2]
    return inherited
