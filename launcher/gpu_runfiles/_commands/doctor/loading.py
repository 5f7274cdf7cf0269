"""Loads each served GPU library as the program would."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from gpu_runfiles import _vendors
from gpu_runfiles._commands.doctor.program import Program
from gpu_runfiles._commands.doctor.report import Finding, Severity
from gpu_runfiles._formats.plan import KnownLibrary
from gpu_runfiles._host import child
from gpu_runfiles._launch.site._gpu_runfiles_find_library import REFUSED

# Each process may map hundreds of megabytes.
_AT_ONCE = 4

_NOT_FOUND = re.compile(rf"(?:{REFUSED})?([^:/]+): .*cannot open shared object file")


def load_all(program: Program, launched: Mapping[str, str]) -> dict[str, child.Outcome]:
    """Returns the outcome for each runfile."""

    names = [library["served_as"][0] for library in program.served]
    outcomes = load_each(names, launched)
    return {one["runfile"]: each for one, each in zip(program.served, outcomes, strict=True)}


def load_each(
    arguments: Iterable[str], launched: Mapping[str, str], code: str = "ctypes.CDLL(sys.argv[1])"
) -> list[child.Outcome]:
    def load(argument: str) -> child.Outcome:
        outcome = child.ask(code, argument, launched)
        needs_driver = _vendors.is_driver(_not_found(outcome))
        return outcome._replace(status="needs-driver") if needs_driver else outcome

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(load, arguments))


def findings(
    program: Program,
    outcomes: Mapping[str, child.Outcome],
    unmet: Collection[str],
    *,
    glibc_is_too_old: bool,
) -> Iterator[Finding]:
    """Yields the failures that no other finding explains."""
    for library in program.served:
        outcome = outcomes.get(library["runfile"])
        if outcome is None or outcome.status in ("ok", "needs-driver"):
            continue
        if _not_found(outcome) in unmet or (glibc_is_too_old and "GLIBC_" in outcome.problem):
            continue
        is_error = library["kind"] == "sdk" and library["is_required"]
        yield failure(program, library, outcome, "error" if is_error else "warning")


def failure(
    program: Program, library: KnownLibrary, outcome: child.Outcome, severity: Severity
) -> Finding:
    return Finding(
        severity,
        f"load-{outcome.status}",
        f"{library['soname']} of {library['origin']} does not load: {outcome.problem}",
        "If its disk is slow, run doctor again, now that the file is cached."
        if outcome.status == "hung"
        else "Pin it and what it needs from one release. GPU_RUNFILES_TRACE=1 shows which"
        " copies a program gets.",
        (program.path(library["runfile"]),),
    )


def _not_found(outcome: child.Outcome) -> str:
    match = _NOT_FOUND.match(outcome.problem)
    return match[1] if match else ""
