"""`gpu-runfiles run`: plans and launches a command on unpacked SDKs, with no Bazel."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from gpu_runfiles._commands import folders, program_command, saved_plans
from gpu_runfiles._launch import cluster, environment, process


def run(sdks: Sequence[str], allow_host: Sequence[str], command: Sequence[str]) -> NoReturn:
    inherited = _starting_environment()
    # Python ignores SIGPIPE and SIGXFSZ as it starts, so what the caller did with those is lost.
    ignores_children = signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN
    moved = inherited.get(cluster.MOVED)
    if not moved and (asked := program_command.take(inherited)) not in ("", "exec"):
        from gpu_runfiles._commands import unpacked  # A saved plan lacks the inventory.

        found = unpacked.plan(sdks, allow_host)
        resolved, inventory = found.resolve(inherited), found.planned.inventory
        program_command.examine(asked, resolved, inventory, as_json="--json" in command[1:])
    request = repr((folders.LOADER, bool(sdks), folders.real(sdks), list(allow_host)))
    saved = saved_plans.load(request)
    if not saved:
        saved = _plan(sdks, allow_host)
        # What is wrong may be put right in a way that leaves no trace in what was seen.
        if not saved["warnings"]:
            saved_plans.save(request, saved)
    for warning in saved["warnings"]:
        print(f"gpu_runfiles: {warning}", file=sys.stderr)
    resolved = environment.ResolvedPlan(
        saved["plan"], saved["rows"], saved["paths"].__getitem__, folders.LOADER, inherited, {}
    )
    program = moved or resolved.find(command[0])
    options = [f"--sdk={os.path.abspath(each)}" for each in sdks]
    options += [f"--allow-host={each}" for each in allow_host]
    again = [sys.executable, "-m", "gpu_runfiles", "run", *options, "--"]
    launched = environment.build(resolved, program, again)
    if not moved:
        program, command = process.with_run_under(program, command, launched)
    process.become(program, command, launched, ignores_children << (signal.SIGCHLD - 1))


def _plan(sdks: Sequence[str], allow_host: Sequence[str]) -> saved_plans.SavedPlan:
    from gpu_runfiles._commands import unpacked  # A launch with a saved plan doesn't pay for it.

    found = unpacked.plan(sdks, allow_host)
    planned, plan = found.planned, found.planned.plan
    planned.require_loadable()
    places = [*(export["place"] for export in plan["exports"]), *plan["compilers"].values()]
    anchors = [place["anchor"] for place in places if place]
    return {
        "plan": plan,
        "rows": planned.rows,
        "paths": {runfile: found.paths[runfile] for runfile in plan["libraries"] + anchors},
        "warnings": planned.warnings(),
        "seen": found.seen,
    }


def _starting_environment() -> dict[str, str]:
    """Returns the environment without the LC_CTYPE that Python adds in a C locale."""
    inherited = dict(os.environ)
    at_start = Path("/proc/self/environ")
    if at_start.exists():
        inherited.pop("LC_CTYPE", None)
        for entry in os.fsdecode(at_start.read_bytes()).split("\0"):
            if entry.startswith("LC_CTYPE="):
                inherited["LC_CTYPE"] = entry.partition("=")[2]
    return inherited
