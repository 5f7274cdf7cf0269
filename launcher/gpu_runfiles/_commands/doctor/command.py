"""Gathers a report on a program's SDK and this machine, and prints it."""

import dataclasses
import json
import sys
from collections.abc import Iterator, Mapping, Sequence

from gpu_runfiles._commands.doctor import (
    calls,
    compiling,
    copies,
    exports,
    ignoring,
    loading,
    machine,
    needs,
    plugins,
    text,
    wheels,
)
from gpu_runfiles._commands.doctor.program import Program
from gpu_runfiles._commands.doctor.report import (
    SEVERITIES,
    Finding,
    Library,
    Report,
)
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.plan import Inventory
from gpu_runfiles._host import child, python
from gpu_runfiles._launch import environment
from gpu_runfiles._launch.environment import ResolvedPlan


def doctor(
    resolved: ResolvedPlan, inventory: Inventory, as_json: bool, ignore: Sequence[str]
) -> int:
    """Returns the exit status."""
    report = _examine(Program(resolved, inventory), ignoring.parse(ignore))
    output = json.dumps(dataclasses.asdict(report), indent=2) if as_json else text.render(report)
    print(output.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    return 0 if report.ok else 1


def _examine(program: Program, ignored: Sequence[ignoring.Ignored]) -> Report:
    findings: list[Finding] = []
    try:
        launched = environment.build(program.resolved, python.real())
    except UserError as error:
        launched = None
        remedy = "Put that right and run doctor again. No library was loaded, no export worked out."
        findings.append(Finding("error", "cannot-launch", " ".join(str(error).split()), remedy))

    outcomes = loading.load_all(program, launched) if launched else {}
    loaded = {runfile for runfile, outcome in outcomes.items() if outcome.status == "ok"}
    needed, glibc = needs.examine(program, loaded), needs.old_glibc(program)
    driver, devices, about_machine = machine.examine(program, launched or program.environment)
    findings += [
        *filter(None, [glibc]),
        *wheels.findings(program, launched),
        *needed.findings,
        *loading.findings(program, outcomes, needed.unmet, glibc_is_too_old=glibc is not None),
        *compiling.findings(program, launched),
        *copies.findings(program),
        *(calls.findings(program.resolved.loader, launched) if launched else []),
        *(plugins.findings(program, launched) if launched else []),
        *about_machine,
    ]
    findings = sorted(dict.fromkeys(findings), key=lambda one: SEVERITIES.index(one.severity))
    accepted = [one for one in findings if any(each.accepts(one) for each in ignored)]
    findings = [one for one in findings if one not in accepted]
    return Report(
        ok=all(finding.severity != "error" for finding in findings),
        libraries=list(_libraries(program, outcomes)),
        exports=list(exports.compare(program.resolved, launched)) if launched else [],
        driver=driver,
        devices=devices,
        findings=findings,
        ignored=accepted,
    )


def _libraries(program: Program, outcomes: Mapping[str, child.Outcome]) -> Iterator[Library]:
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
