"""GPU_RUNFILES_COMMAND: a command that runs in place of a launched program, on its SDK."""

from __future__ import annotations

import sys

from gpu_runfiles._errors import UserError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import NoReturn

    from gpu_runfiles._launch.environment import Setting
    from gpu_runfiles._plan.inventory import Inventory

VARIABLE = "GPU_RUNFILES_COMMAND"


def run(
    setting: Setting, inventory: Inventory, inherited: Mapping[str, str], arguments: Sequence[str]
) -> NoReturn:
    others = dict(inherited)
    command = others.pop(VARIABLE)
    # Imported here, so that an ordinary launch doesn't pay for them.
    if command.strip().lower() == "check":
        from gpu_runfiles._check.command import check

        sys.exit(check(setting, inventory, others))
    if command.strip().lower() == "doctor":
        from gpu_runfiles._doctor.command import doctor

        # The other arguments are the program's: Bazel passes a target's `args` in any case.
        sys.exit(doctor(setting, inventory, others, as_json="--json" in arguments))
    raise UserError(f"{VARIABLE} is {command!r}. Set it to doctor or check, or unset it.")
