"""Compares the vendors' variables before and after launching."""

from collections.abc import Iterator, Mapping

from gpu_runfiles._commands.doctor.report import Export
from gpu_runfiles._launch.environment import ResolvedPlan
from gpu_runfiles._launch.exports import EXPORTED


def compare(resolved: ResolvedPlan, launched: Mapping[str, str]) -> Iterator[Export]:
    planned = [export["variable"] for export in resolved.plan["exports"]]
    exported = [entry.partition(":")[0] for entry in launched[EXPORTED].split()]
    for variable in dict.fromkeys([*planned, *exported]):
        value, before = launched.get(variable), resolved.inherited.get(variable)
        if value is None:
            if before is not None:
                yield Export(variable, None, before, "removed")
        elif value == resolved.own.get(variable):
            yield Export(variable, value, before, "target")
        elif before not in (None, value):
            yield Export(variable, value, before, "replaced")
        elif variable in exported:
            yield Export(variable, value, before, "set")
