"""Starts the real interpreter for which `sys.executable` and `NAME.python` stand."""

import marshal
import os
import sys
from collections.abc import Mapping, Sequence

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.variables import ASKED, IMPORTS, REAL_PYTHON, SITE, THROUGH_STUB
from gpu_runfiles._launch import process, python_options

# These would add to the answer, or start a debugger or a measurement.
_NOT_FOR_ASKING = ("COVERAGE", "PYTHON", "RULES_PYTHON_ADDITIONAL_INTERPRETER_ARGS")


def command(environment: dict[str, str], arguments: Sequence[str]) -> list[str]:
    """Returns the command, and adds to the environment what stub/child.c does."""
    site = environment[SITE]
    if ":" not in site:
        environment["PYTHONPATH"] = ":".join(filter(None, [site, environment.get("PYTHONPATH")]))
    environment[THROUGH_STUB] = "1"
    return [environment[REAL_PYTHON], *python_options.with_set_up(arguments, site)]


def learn_from_program(environment: dict[str, str], program: str) -> None:
    """Notes a Python target's interpreter and imports, as its entry does for its children.

    Only the target's own bootstrap knows those, since each release of each rule set has its layout.
    """
    for name in [name for name in environment if name.startswith(IMPORTS)]:
        del environment[name]
    # A zip file that another rule has made of the target lacks its executable.
    answer = _ask(program, environment) if os.path.exists(program) else {}
    environment.update(answer)
    # A virtual environment in a temporary folder has ended with the bootstrap.
    if not os.path.exists(answer.get(REAL_PYTHON, "")):
        environment[REAL_PYTHON] = sys.executable


def on_this_python(program: str) -> list[str]:
    """Returns the command for a Python target's bootstrap.

    That may ask for the host's Python, only to start the toolchain's. A host may have none.
    """
    with open(program, "rb") as file:
        asks_for_the_hosts = file.readline(64) == b"#!/usr/bin/env python3\n"
    return [sys.executable, program] if asks_for_the_hosts else [program]


def _ask(program: str, environment: Mapping[str, str]) -> dict[str, str]:
    asking = {
        name: value for name, value in environment.items() if not name.startswith(_NOT_FOR_ASKING)
    }
    asking |= {ASKED: "1", "PYTHONPATH": "" if ":" in asking[SITE] else asking[SITE]}
    output = process.output_of(on_this_python(program), asking)
    _, has_answered, rest = output.rpartition(f"{ASKED}=")
    if not has_answered:
        raise UserError(
            f"{program} did not start, and its interpreter is known only to it. Correct this:\n"
            + output.rstrip()
        )
    answer: dict[str, str] = marshal.loads(bytes.fromhex(rest.split()[0]))
    return answer
