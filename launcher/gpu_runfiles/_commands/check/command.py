"""Runs the operations of the libraries that a program has, and prints a line for each."""

import os
from collections import Counter
from collections.abc import Mapping

import gpu_runfiles
from gpu_runfiles import _vendors
from gpu_runfiles._commands.check.operations import OPERATIONS
from gpu_runfiles._formats.plan import Inventory
from gpu_runfiles._host import child, python
from gpu_runfiles._launch import environment
from gpu_runfiles._launch.environment import ResolvedPlan

_IN_CHILD = """
sys.path.insert(0, {folder!r})
from gpu_runfiles import NoDeviceError
from gpu_runfiles._commands.check.operations import OPERATIONS
try:
    answer(verdict="passed", why=OPERATIONS[{number}].work())
except NoDeviceError as error:
    answer(verdict="skipped", why=f"it needs a GPU: {{error}}")
except Exception as error:
    answer(verdict="failed", why=str(error) or repr(error))
"""


def check(resolved: ResolvedPlan, inventory: Inventory) -> int:
    """Returns the exit status."""
    launched = environment.build(resolved, python.real())
    served = {name: one["soname"] for one in inventory["libraries"] for name in one["served_as"]}
    verdicts: Counter[str] = Counter()

    def report(verdict: str, library: str, title: str, why: str) -> None:
        verdicts[verdict] += 1
        # What a library prints may have line breaks and escape codes in it.
        line = f"{verdict:8}{library:12} {title:16} {' '.join(why.split())}"
        print(ascii(line)[1:-1].replace("\\'", "'"), flush=True)

    unchecked = set(served.values())
    for number, operation in enumerate(OPERATIONS):
        if soname := served.get(_vendors.library_called(operation.library) or ""):
            unchecked.discard(soname)
            verdict, why = _perform(number, launched)
            report(verdict, operation.library, operation.title, why)
    for soname in sorted(unchecked):
        report("skipped", soname, "-", "it has no operation of its own; doctor loads it")
    for runfile, problem in inventory["skipped"].items():
        name = os.path.basename(runfile)
        if _vendors.vendor_of(name) and name not in served:
            report("failed", name, "-", f"{runfile} is {problem}")
    print(", ".join(f"{verdicts[each]} {each}" for each in ("passed", "failed", "skipped")))
    return 1 if verdicts["failed"] else 0


def _perform(number: int, launched: Mapping[str, str]) -> tuple[str, str]:
    folder = os.path.dirname(os.path.dirname(os.path.abspath(gpu_runfiles.__file__)))
    outcome = child.ask(_IN_CHILD.format(folder=folder, number=number), "", launched)
    if outcome.status != "ok":
        return "failed", outcome.problem
    return outcome.answers["verdict"], outcome.answers["why"]
