"""GPU_RUNFILES_COMMAND: a command that runs in place of a launched program, on its SDK."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.plan import Inventory
from gpu_runfiles._launch.environment import ResolvedPlan

VARIABLE = "GPU_RUNFILES_COMMAND"


def take(environment: dict[str, str]) -> str:
    """Returns the command that is asked for, or "", and keeps it from children."""
    given = environment.pop(VARIABLE, "")
    if given.strip().lower() not in ("", "check", "doctor", "exec"):
        raise UserError(f"{VARIABLE} is {given!r}. Set it to doctor, check or exec, or unset it.")
    return given.strip().lower()


def examine(
    command: str, resolved: ResolvedPlan, inventory: Inventory, arguments: Sequence[str]
) -> NoReturn:
    """Runs `check` or `doctor`. It passes over the arguments that are the program's own."""
    # Imported here, so that an ordinary launch doesn't pay for them.
    from gpu_runfiles._commands.check.command import check
    from gpu_runfiles._commands.doctor import ignoring
    from gpu_runfiles._commands.doctor.command import doctor

    if command == "check":
        sys.exit(check(resolved, inventory))
    sys.exit(doctor(resolved, inventory, "--json" in arguments, ignoring.among(arguments)))
