"""Says which driver forward compatibility chose, and whether that one can work."""

import re
from collections.abc import Iterator

from gpu_runfiles._commands.doctor.program import Program
from gpu_runfiles._commands.doctor.report import Finding
from gpu_runfiles._formats import names
from gpu_runfiles._formats.plan import CompatDriver
from gpu_runfiles._host import devices
from gpu_runfiles._host.compat import VARIABLE
from gpu_runfiles._vendors import DRIVERS


def of_choice(program: Program) -> Iterator[Finding]:
    choice = program.resolved.compat
    if choice and choice.driver:
        yield Finding(
            "note",
            "compat-used",
            f"The driver is the pinned forward-compatibility one, {choice.driver['release']}:"
            f" {choice.why}.",
            f"None is needed. Without {VARIABLE} the program gets the host's.",
        )
    elif choice:
        yield Finding(
            "warning" if choice.remedy else "note",
            "compat-not-used",
            f"{VARIABLE} is set, and the driver is the host's: {choice.why}.",
            choice.remedy or "None is needed.",
        )


def of_driver(pinned: CompatDriver, listing: devices.Listing) -> Iterator[Finding]:
    """`listing` is what that driver answered, in a child."""
    facts, branch = DRIVERS[pinned["vendor"]].compat, names.version_order(pinned["release"])[0]
    title = f"The forward-compatibility driver {pinned['release']}"
    if listing.problem:
        yield Finding(
            "error",
            "compat-unusable",
            f"{title} does not work here: {listing.problem}",
            "It serves data-centre GPUs only: 804 means another GPU, and 803 a kernel module that"
            f" it doesn't support. Unset {VARIABLE}, and upgrade the host's driver.",
        )
    least = max(
        (one for since, one in facts.least_architectures.items() if since <= branch), default=0
    )
    for device in listing.visible.values():
        if int(re.sub(r"\D", "", device.architecture)) < least:
            yield Finding(
                "error",
                "compat-unusable",
                f"{title} serves sm_{least} and later, and {device.name} is {device.architecture}.",
                "Pin an older CUDA, with its own forward-compatibility driver.",
            )
    lacking = [
        stem
        for stem, since in facts.companions.items()
        if since <= branch and f"{stem}.so" not in pinned["libraries"]
    ]
    if lacking:
        yield Finding(
            "warning",
            "compat-incomplete",
            f"{title} lacks {', '.join(lacking)}, so compiling at run time may fail.",
            "Pin NVIDIA's own package, cuda-compat-MAJOR-MINOR from its apt repository.",
        )
