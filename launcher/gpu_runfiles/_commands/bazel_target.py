"""A Bazel target at launch: its runfiles, its plan, and the environments that it can make."""

import marshal
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.plan import Inventory, Leased, Target
from gpu_runfiles._formats.variables import PYTHON, SITE, STANDARD_LIBRARY
from gpu_runfiles._launch import environment, process, roots
from gpu_runfiles._launch.handover import Handover
from gpu_runfiles._launch.locating import Runfiles


class BazelTarget:
    def __init__(self, location: str, plan: str, handover: Handover) -> None:
        """Takes the runfiles directory or manifest, and the plan's runfile."""
        self.files = Runfiles(location)
        self.files.require_one_release()
        self.plan_runfile = plan
        self.described: Target = _read(self.files.locate(plan))
        self.inherited, self._ignored_signals = handover

    def inventory(self) -> Inventory:
        inventory: Inventory = _read(self.files.locate(self.described["inventory"]))
        return inventory

    def resolve(self, own: Mapping[str, str]) -> environment.ResolvedPlan:
        """Takes the variables that win over all others, which are usually the target's `env`."""
        locate = self.files.locate
        package = os.path.dirname(self.described["loader"])
        return environment.ResolvedPlan(
            self.described["plan"],
            [("include", locate(self.described["table"]))],
            locate,
            locate(self.described["loader"]),
            self.inherited,
            own,
            site=locate(self.described["site"]),
            in_package=lambda name: locate(f"{package}/{name}"),
            mark=locate(self.described["mark"]),
        )

    def new_environment(
        self, resolved: environment.ResolvedPlan, program: str, *, leases: bool = False
    ) -> dict[str, str]:
        launched = environment.build(resolved, program, self._launcher())
        if self.described["is_python"]:
            environment.offer_sitecustomize(launched, resolved.site)
        self._describe_python(launched, resolved)
        if self.described["is_tool"]:
            _prepare_for_an_action(launched, resolved.own)
        if leased := self.described["leased"]:
            _prepare_for_a_test(launched, resolved, leased if leases and leased["gpus"] else None)
        return launched

    def carried_environment(self, program: str) -> dict[str, str]:
        """Is for a process whose environment comes from one of this program's."""
        resolved = self.resolve({})
        launched = environment.carry_over(resolved, program, self._launcher())
        self._describe_python(launched, resolved)
        return launched

    def become(self, program: str, command: Sequence[str], launched: dict[str, str]) -> NoReturn:
        process.become(program, command, launched, self._ignored_signals)

    def become_under_tool(
        self, program: str, command: Sequence[str], launched: dict[str, str]
    ) -> NoReturn:
        """The same, with GPU_RUNFILES_RUN_UNDER."""
        pinned = environment.tool_folders(self.described["plan"], self.files.locate)
        self.become(*process.with_run_under(program, command, launched, pinned), launched)

    def _launcher(self) -> list[str]:
        return [self.files.locate(self.described["stub"])]

    def _describe_python(
        self, launched: dict[str, str], resolved: environment.ResolvedPlan
    ) -> None:
        if self.described["is_python"]:
            launched[SITE] = environment.site_folder(resolved.site)
            # start.py has chosen where this process imports from.
            folders = [entry for entry in sys.path if os.path.isfile(f"{entry}/os.py")]
            launched[STANDARD_LIBRARY] = "".join(folders[:1])
        if stub := self.described["sys_executable"]:
            launched[PYTHON] = self.files.locate(stub)


def _prepare_for_a_test(
    launched: dict[str, str], resolved: environment.ResolvedPlan, leased: Leased | None
) -> None:
    from gpu_runfiles._testing.environment import prepare  # A binary doesn't pay for it.

    prepare(launched, resolved, leased)
    if leased:
        from gpu_runfiles._testing.hardware_signal import send_if_unknown

        send_if_unknown(resolved.describe(leased["hardware"]))


def _prepare_for_an_action(launched: dict[str, str], own: Mapping[str, str]) -> None:
    """Libraries that compile keep caches in HOME, which an action lacks or can't write to."""
    if environment.needs_a_home(launched, own) and (folder := roots.temporary_folder(launched)):
        launched["HOME"] = folder
    # Triton would write each source's path in the sandbox into the cubin.
    launched.setdefault("TRITON_DISABLE_LINE_INFO", "1")


def _read(path: str) -> Any:
    with open(path, "rb") as file:
        try:
            return marshal.loads(file.read())
        except (EOFError, TypeError, ValueError):
            raise UserError(f"{path} is damaged. Build the target again.") from None
