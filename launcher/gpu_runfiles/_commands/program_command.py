"""GPU_RUNFILES_COMMAND: a command that runs in place of a launched program, on its SDK."""

import sys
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
    command: str, resolved: ResolvedPlan, inventory: Inventory, *, as_json: bool
) -> NoReturn:
    """Runs `check` or `doctor`."""
    # Imported here, so that an ordinary launch doesn't pay for them.
    from gpu_runfiles._commands.check.command import check
    from gpu_runfiles._commands.doctor.command import doctor

    sys.exit(
        check(resolved, inventory) if command == "check" else doctor(resolved, inventory, as_json)
    )
