"""The launcher of a Bazel target. rules/private/launch/stub.sh.tpl starts it."""

import marshal
import os
import sys
from typing import Any, NoReturn

from gpu_runfiles._commands import program_command
from gpu_runfiles._formats.errors import UserError, exit_on_error
from gpu_runfiles._formats.plan import Target
from gpu_runfiles._launch import entry, environment, process
from gpu_runfiles._launch.locating import Runfiles

_CANNOT_START = 127
_RUN_SCRIPT = "import sys; sys.path.insert(0, sys.argv.pop(1)); __import__('start').run_script()"


def _launch(
    location: str, plan: str, ignored_signals: str, path: str, locale: str, *arguments: str
) -> NoReturn:
    inherited = dict(os.environ)
    # Python sets LC_CTYPE in a C locale, and a wrapper such as pyenv's adds to PATH.
    inherited.pop("LC_CTYPE", None)
    if locale:
        inherited["LC_CTYPE"] = locale[1:]
    if "PATH" in inherited:
        inherited["PATH"] = path

    files = Runfiles(location)
    files.announce(inherited)
    target: Target = _read(files.locate(plan))
    program = files.locate(target["program"])
    rows = [("include", files.locate(target["table"]))]
    loader = files.locate(target["loader"])
    resolved = environment.ResolvedPlan(
        target["plan"], rows, files.locate, loader, inherited, target["env"]
    )
    program_command.run_if_asked(
        resolved, lambda: _read(files.locate(target["inventory"])), arguments
    )
    launched = environment.build(resolved, program)
    launched[entry.TARGET] = target["label"]
    if target["gpus"] is not None:
        from gpu_runfiles._testing.environment import prepare  # A binary doesn't pay for it.

        prepare(launched, resolved, target["label"], target["gpus"])
    command = [program, *arguments]
    if target["is_python"] and _asks_for_the_hosts_python(program):
        # The stub has put the bundle first on the path, and rules/private/launch/start.py is in it.
        command[:0] = [sys.executable, "-c", _RUN_SCRIPT, sys.path[0]]
    process.become(command[0], command, launched, int(ignored_signals or "0", 16))


def _asks_for_the_hosts_python(program: str) -> bool:
    """rules_python's bootstrap does, only to start the toolchain's. A host may have none."""
    with open(program, "rb") as file:
        return file.readline(64) == b"#!/usr/bin/env python3\n"


def _read(path: str) -> Any:
    with open(path, "rb") as file:
        try:
            return marshal.loads(file.read())
        except (EOFError, TypeError, ValueError):
            raise UserError(f"{path} is damaged. Build the target again.") from None


def main() -> None:
    exit_on_error(lambda: _launch(*sys.argv[1:]), _CANNOT_START)
