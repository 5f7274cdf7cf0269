"""Gathers a report on a program's SDK and this machine, and prints it."""

import dataclasses
import json
import sys
from collections.abc import Iterator, Mapping

from gpu_runfiles import _child
from gpu_runfiles._doctor import amd, calls, copies, exports, loading, needs, nvidia, text
from gpu_runfiles._doctor.program import Program
from gpu_runfiles._doctor.report import SEVERITIES, Device, Driver, Finding, Library, Report
from gpu_runfiles._errors import UserError
from gpu_runfiles._launch import environment
from gpu_runfiles._launch.environment import Setting
from gpu_runfiles._plan.inventory import Inventory
from gpu_runfiles._vendors.cuda import CUDA
from gpu_runfiles._vendors.rocm import ROCM


def doctor(
    setting: Setting, inventory: Inventory, inherited: Mapping[str, str], *, as_json: bool
) -> int:
    """Returns the exit status."""
    report = _examine(Program(setting, inventory, inherited), inherited)
    output = json.dumps(dataclasses.asdict(report), indent=2) if as_json else text.render(report)
    print(output.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    return 0 if report.ok else 1


def _examine(program: Program, inherited: Mapping[str, str]) -> Report:
    findings: list[Finding] = []
    try:
        launched = environment.build(program.setting, sys.executable, inherited)
    except UserError as error:
        launched = None
        remedy = "Put that right and run doctor again. No library was loaded, no export worked out."
        findings.append(Finding("error", "cannot-launch", " ".join(str(error).split()), remedy))

    outcomes = loading.load_all(program, launched) if launched else {}
    loaded = {runfile for runfile, outcome in outcomes.items() if outcome.status == "ok"}
    needed, glibc = needs.examine(program, loaded), needs.old_glibc(program)
    driver, devices, about_machine = _machine(program, launched or program.environment)
    findings += [
        *filter(None, [glibc]),
        *needed.findings,
        *loading.findings(program, outcomes, needed.unmet, glibc_is_too_old=glibc is not None),
        *copies.findings(program),
        *(calls.findings(program.setting.loader, launched) if launched else []),
        *about_machine,
    ]
    return Report(
        ok=all(finding.severity != "error" for finding in findings),
        libraries=list(_libraries(program, outcomes)),
        exports=list(exports.compare(program.setting, inherited, launched)) if launched else [],
        driver=driver,
        devices=devices,
        findings=sorted(dict.fromkeys(findings), key=lambda one: SEVERITIES.index(one.severity)),
    )


def _libraries(program: Program, outcomes: Mapping[str, _child.Outcome]) -> Iterator[Library]:
    for library in sorted(program.gpu, key=lambda one: not one["served_as"]):
        outcome = outcomes.get(library["runfile"])
        untried = "not-tried" if library["served_as"] else "not-served"
        yield Library(
            name=library["soname"],
            version=library["version"],
            origin=library["origin"],
            kind=library["kind"],
            path=program.path(library["runfile"]),
            status=outcome.status if outcome else untried,
        )


def _machine(
    program: Program, variables: Mapping[str, str]
) -> tuple[Driver | None, list[Device], list[Finding]]:
    driver, devices, findings = nvidia.examine(program, variables)
    if program.uses(CUDA) and not devices:
        findings.append(_no_gpu("NVIDIA GPU" if driver else "NVIDIA driver"))
    amd_devices = amd.devices(variables)
    if program.uses(ROCM):
        findings += amd.findings(program, amd_devices) if amd_devices else [_no_gpu("AMD GPU")]
    return driver, devices + amd_devices, findings


def _no_gpu(what: str) -> Finding:
    return Finding(
        "note",
        "no-gpu",
        f"No {what} was found. That is no fault of the SDK.",
        "If this machine has one, check the driver, and what a container or sandbox lets through.",
    )
