"""Builds the environment in which a planned program runs."""

from __future__ import annotations

import os

from gpu_runfiles._launch import cxx_runtime, driver, exports, loader, static_tls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from gpu_runfiles._launch.plan import Plan
    from gpu_runfiles._table import Row

_SITE_FOLDER = "/gpu_runfiles/_launch/site"


class Setting:
    """A plan, and where its files are on this machine."""

    def __init__(
        self,
        plan: Plan,
        rows: Sequence[Row],
        locate: Callable[[str], str],
        loader: str,
        own: Mapping[str, str],
    ) -> None:
        self.plan = plan
        self.rows = rows
        #: Gives a runfile's normalized absolute path.
        self.locate = locate
        self.loader = loader
        #: The target's `env`.
        self.own = own


def build(setting: Setting, program: str, inherited: Mapping[str, str]) -> dict[str, str]:
    plan, locate = setting.plan, setting.locate
    environment = dict(inherited)
    exports.forget_parents(environment)
    environment.update(setting.own)

    vendored_drivers = [locate(runfile) for runfile in plan["vendored_drivers"]]
    driver_folders = {
        each["variable"]: os.path.dirname(path)
        for each in plan["drivers"]
        if (path := driver.find(each, environment, vendored_drivers))
    }
    exports.apply(environment, plan["exports"], locate, setting.own, driver_folders)
    _offer_sitecustomize(environment, wanted=bool(plan["exports"]))
    machine_rows = [
        *_base_rows({runfile: locate(runfile) for runfile in plan["libraries"]}),
        *cxx_runtime.rows(plan["cxx_runtime"], program, environment),
        *(("driver-folder", folder) for folder in driver_folders.values()),
    ]
    loader.install(environment, setting.loader, [*machine_rows, *setting.rows])
    loader.prove(environment)
    static_tls.reserve(environment, program)
    return environment


def _offer_sitecustomize(environment: dict[str, str], *, wanted: bool) -> None:
    inherited = environment.pop("PYTHONPATH", "")
    entries = inherited.split(":") if inherited else []
    entries = [entry for entry in entries if not entry.endswith(_SITE_FOLDER)]
    folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "site")
    if wanted and ":" not in folder:
        entries.insert(0, folder)
    if entries:
        environment["PYTHONPATH"] = ":".join(entries)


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
