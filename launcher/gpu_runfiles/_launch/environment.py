"""Builds the environment in which a planned program runs."""

from collections.abc import Callable, Iterable, Mapping

from gpu_runfiles._launch import cxx_runtime, exports, loader, static_tls
from gpu_runfiles._launch.plan import Plan
from gpu_runfiles._table import Row


def build(
    plan: Plan,
    rows: Iterable[Row],
    *,
    locate: Callable[[str], str],
    loader_path: str,
    program: str,
    inherited: Mapping[str, str],
    own: Mapping[str, str],
) -> dict[str, str]:
    """`locate` gives a runfile's normalized absolute path, and `own` is the target's `env`."""
    environment = dict(inherited)
    exports.forget_parents(environment)
    exports.apply(environment, plan["exports"], locate, own)
    machine_rows = [
        *_base_rows({runfile: locate(runfile) for runfile in plan["libraries"]}),
        *cxx_runtime.rows(plan["cxx_runtime"], environment),
    ]
    loader.install(environment, loader_path, [*machine_rows, *rows])
    loader.prove(environment)
    static_tls.reserve(environment, program)
    return environment


def _base_rows(paths: Mapping[str, str]) -> list[Row]:
    """Says where all these runfiles are, in a few rows however many repositories there are."""
    bases: dict[Row, None] = {}
    for runfile, path in paths.items():
        names, folders = runfile.split("/"), path.split("/")
        while names and names[-1] == folders[-1]:
            names.pop()
            folders.pop()
        bases["base", "/".join(names), "/".join(folders)] = None
    # The most specific first.
    return sorted(bases, key=lambda row: -len(row[1]))
