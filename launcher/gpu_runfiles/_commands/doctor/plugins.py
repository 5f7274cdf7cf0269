"""Loads the host's plugins of NCCL and RCCL, which pass over a broken one and run slowly."""

import os
from collections.abc import Iterator, Mapping

from gpu_runfiles._commands.doctor import loading
from gpu_runfiles._commands.doctor.program import Program
from gpu_runfiles._commands.doctor.report import Finding
from gpu_runfiles._host import ld_so
from gpu_runfiles._vendors import VENDORS


def findings(program: Program, launched: Mapping[str, str]) -> Iterator[Finding]:
    names = list(dict.fromkeys(_wanted(program, launched)))
    for name, outcome in zip(names, loading.load_each(names, launched), strict=True):
        if outcome.status not in ("ok", "needs-driver"):
            yield Finding(
                "warning",
                "plugin-failed",
                f"The host's plugin {name} does not load, so collectives would go without it:"
                f" {outcome.problem}",
                "Install what it needs, and add its folders to LD_LIBRARY_PATH. If it needs the"
                " host's own NCCL, set GPU_RUNFILES_PREFER_HOST='libnccl*'.",
                (name,),
            )


def _wanted(program: Program, launched: Mapping[str, str]) -> Iterator[str]:
    """A variable has paths, file names or their endings, with commas between them."""

    def exists(name: str) -> bool:
        return os.path.isfile(name) if "/" in name else any(ld_so.copies(name, launched))

    for vendor in filter(lambda each: f"{each.plugin_user}.so" in program.by_name, VENDORS):
        for variable, stem in vendor.plugin_variables.items():
            values = list(filter(None, launched.get(variable, "").split(",")))
            if not values and exists(f"{stem}.so"):
                yield f"{stem}.so"
            for value in filter(lambda each: each.lower() not in ("none", "static_plugin"), values):
                yield value if ".so" in value or exists(value) else f"{stem}-{value}.so"
