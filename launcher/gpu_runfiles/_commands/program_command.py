"""GPU_RUNFILES_COMMAND: a command that runs in place of a launched program, on its SDK."""

import sys
from collections.abc import Callable, Sequence

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.plan import Inventory
from gpu_runfiles._launch.environment import ResolvedPlan

VARIABLE = "GPU_RUNFILES_COMMAND"


def run_if_asked(
    resolved: ResolvedPlan, inventory: Callable[[], Inventory], arguments: Sequence[str]
) -> None:
    if command := resolved.inherited.pop(VARIABLE, ""):
        if command.strip().lower() not in ("check", "doctor"):
            raise UserError(f"{VARIABLE} is {command!r}. Set it to doctor or check, or unset it.")
        # The other arguments are the program's: Bazel passes a target's `args` in any case.
        run(command.strip().lower(), resolved, inventory(), as_json="--json" in arguments)


def run(command: str, resolved: ResolvedPlan, inventory: Inventory, *, as_json: bool) -> None:
    # Imported here, so that an ordinary launch doesn't pay for them.
    from gpu_runfiles._commands.check.command import check
    from gpu_runfiles._commands.doctor.command import doctor

    sys.exit(
        check(resolved, inventory) if command == "check" else doctor(resolved, inventory, as_json)
    )
