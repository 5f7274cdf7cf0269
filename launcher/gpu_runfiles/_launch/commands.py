"""GPU_RUNFILES_COMMAND: a command that runs in place of a launched program, on its SDK."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn

from gpu_runfiles._errors import UserError
from gpu_runfiles._launch.environment import Setting

if TYPE_CHECKING:
    from gpu_runfiles._plan.inventory import Inventory

VARIABLE = "GPU_RUNFILES_COMMAND"


def run(
    setting: Setting, inventory: "Inventory", inherited: Mapping[str, str], arguments: Sequence[str]
) -> NoReturn:
    others = dict(inherited)
    command = others.pop(VARIABLE)
    if command.strip().lower() != "doctor":
        raise UserError(f"{VARIABLE} is {command!r}. Set it to doctor, or unset it.")
    # Imported here, so that an ordinary launch doesn't pay for it.
    from gpu_runfiles._doctor.command import doctor

    # The other arguments are the program's: Bazel passes a target's `args` in any case.
    sys.exit(doctor(setting, inventory, others, as_json="--json" in arguments))
