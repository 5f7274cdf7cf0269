"""Builds the environment in which a planned program runs."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from gpu_runfiles._formats import variables
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.plan import Fallback, Place, Plan
from gpu_runfiles._formats.table import Row
from gpu_runfiles._formats.variables import IMPORTS, PREFER_HOST, ROOTS, SITE
from gpu_runfiles._host import compat, cxx_runtime, driver, ld_so, toolkits, wsl
from gpu_runfiles._launch import cluster, compilers, exports, loader, process
from gpu_runfiles._launch.roots import Roots

_SITE_FOLDER = "/gpu_runfiles/_launch/site"
_BESIDE_THE_PACKAGE = os.path.abspath(__file__).rsplit("/", 3)[0]

# A program that another one starts must not take these for its own.
_OF_ONE_PROGRAM = {
    *(variables.ASKED, variables.COMPILERS, variables.INTERPRETERS, variables.LAUNCHED),
    *(variables.PYTHON, variables.REAL_PYTHON, variables.SITE, variables.THROUGH_STUB),
    variables.ROOTS,
}


class ResolvedPlan:
    """A plan, and what this machine adds to it."""

    def __init__(
        self,
        plan: Plan,
        rows: Sequence[Row],
        locate: Callable[[str], str],
        loader: str,
        inherited: dict[str, str],
        own: Mapping[str, str],
        site: str = _BESIDE_THE_PACKAGE,
        in_package: Callable[[str], str] = f"{_BESIDE_THE_PACKAGE}/gpu_runfiles/{{}}".format,
        mark: str = "",
    ) -> None:
        self.plan, self.rows, self.loader = plan, rows, loader
        #: The folder or zip file that has this package's sitecustomize.
        self.site = site
        #: Give the normalized absolute path of a runfile, and of a file of this package.
        self.locate, self.in_package = locate, in_package
        #: The environment that the launcher got, and the target's `env`.
        self.inherited, self.own = inherited, own
        environment = {**inherited, **own}
        self.roots = Roots(plan["compiling"], locate, in_package, mark)
        #: The main library of each vendor's driver that this machine has.
        self.host_drivers = driver.find(
            plan["drivers"], environment, map(self.describe, plan["vendored_drivers"])
        )
        #: The same for the drivers that the program gets.
        self.drivers = dict(self.host_drivers)
        self.compat = compat.choose(plan["compat_drivers"], self.host_drivers, environment)
        if self.compat and (pinned := self.compat.driver):
            main = plan["drivers"][pinned["vendor"]]["library"]
            self.drivers[pinned["vendor"]] = self.describe(pinned["libraries"][main])

    def path_of(self, place: Place) -> str:
        return self.roots.reach(exports.path_of(place, self.locate))

    def compiler_variables(self) -> dict[str, str]:
        programs = self.plan["compiling"]["programs"]
        pinned = {name: place and self.path_of(place) for name, place in programs.items()}
        path = self.own.get("PATH", self.inherited.get("PATH"))
        return compilers.variables(pinned, self.roots.folders_for_path(), path, self.in_package)

    def find(self, command: str) -> str:
        """Returns a path that starts a command as the program's environment would."""
        return process.find(command, {**self.inherited, **self.own, **self.compiler_variables()})

    def describe(self, runfile: str) -> str:
        """Returns a runfile's path, or its name if it is missing. A launch would say that."""
        try:
            return self.locate(runfile)
        except UserError:
            return runfile


def tool_folders(plan: Plan, locate: Callable[[str], str]) -> Iterator[str]:
    """It is lazy, since few launches need them."""
    return (exports.path_of(place, locate) for place in plan["compiling"]["tool_folders"])


def build(resolved: ResolvedPlan, program: str, launcher: Sequence[str] = ()) -> dict[str, str]:
    """`launcher` has the words that would start any command so, on another machine."""
    plan = resolved.plan
    environment = {
        name: value
        for name, value in resolved.inherited.items()
        if name not in _OF_ONE_PROGRAM and not name.startswith(IMPORTS)
    }
    exports.forget_parents(environment)
    environment |= resolved.own
    _make_roots(environment, resolved)
    environment |= resolved.compiler_variables()
    exports.apply(environment, plan["exports"], resolved.path_of, resolved.own)
    compilers.remove_toolkits(environment, plan["compiling"]["search_paths"], resolved.own)
    compilers.do_without(environment, plan["compiling"]["optional"])
    exports.name_driver_folders(environment, _driver_folders(resolved), resolved.own)
    for variable in plan["wsl_variables"] if wsl.is_here() else ():
        environment.setdefault(variable, "1")
    if "CONDA_PREFIX" not in resolved.own:
        exports.hide_conda_toolkit(environment, plan["conda_packages"], plan["conda_exports"])
    offer_sitecustomize(environment, resolved.site if plan["exports"] else "")
    _attach_loader(environment, resolved, program, launcher)
    return environment


def carry_over(resolved: ResolvedPlan, program: str, launcher: Sequence[str]) -> dict[str, str]:
    """Takes an environment that a process of this same program has given its child.

    All of it stays as that process wanted it, except what depends on the machine.
    """
    environment = dict(resolved.inherited)
    has_moved = environment.pop(cluster.MOVED, None)
    if loader.is_installed(environment) and not has_moved:
        return environment  # Its table may name a driver that only the parent could find.
    parent = environment.pop(ROOTS, "")
    _make_roots(environment, resolved, parent)
    if parent:
        old, new = resolved.roots.paths(parent), resolved.roots.paths()
        exports.move_roots(environment, {old[original]: new[original] for original in old})
    environment |= compilers.with_order_kept(resolved.compiler_variables(), environment.get("PATH"))
    exports.rename_driver_folders(environment, _driver_folders(resolved))
    _attach_loader(environment, resolved, program, launcher)
    return environment


def _make_roots(environment: dict[str, str], resolved: ResolvedPlan, preferred: str = "") -> None:
    resolved.roots.make(environment, preferred)
    if resolved.roots.parent:
        environment[ROOTS] = resolved.roots.parent


def _driver_folders(resolved: ResolvedPlan) -> dict[str, str | None]:
    """Returns the value that this machine has for each variable that names a driver's folder."""
    searches = resolved.plan["drivers"] if resolved.plan["exports"] else {}
    return {
        search["variable"]: os.path.dirname(resolved.drivers.get(vendor, "")) or None
        for vendor, search in searches.items()
    }


def _attach_loader(
    environment: dict[str, str], resolved: ResolvedPlan, program: str, launcher: Sequence[str]
) -> None:
    plan, locate = resolved.plan, resolved.locate
    cluster.require_pin(environment, plan["pin"])
    bases = _base_rows({runfile: locate(runfile) for runfile in plan["libraries"]})
    bases += _root_rows(resolved)
    of_the_host = toolkits.find(plan["toolkits"], resolved.inherited, [row[2] for row in bases])
    machine_rows = [
        *bases,
        *(("toolkit", folder) for folder in of_the_host),
        *cxx_runtime.rows(plan["cxx_runtime"], program, environment),
        *_fallback_rows(plan["fallbacks"], environment),
        *(("driver-folder", os.path.dirname(path)) for path in resolved.host_drivers.values()),
        *_compat_rows(resolved),
        *_plugin_rows(plan["plugin_variables"], environment),
    ]
    if environment.get(PREFER_HOST):
        from gpu_runfiles._launch import prefer  # Few launches come here.

        machine_rows += prefer.rows(resolved.rows, locate, environment)
    if launcher:
        machine_rows += cluster.rows(launcher, plan["pin"])
        cluster.tell_mpi(environment, launcher, plan["pin"])
    loader.install(environment, resolved.loader, [*machine_rows, *resolved.rows])
    loader.prove(environment)


def _root_rows(resolved: ResolvedPlan) -> Iterator[Row]:
    """An SDK's tools get its private libraries by the folder that they are started from."""
    for root in resolved.plan["compiling"]["roots"] if resolved.roots.parent else ():
        place = root["place"]
        yield "base", place["anchor"].rsplit("/", place["levels_up"])[0], resolved.path_of(place)


def _compat_rows(resolved: ResolvedPlan) -> Iterator[Row]:
    if resolved.compat and (pinned := resolved.compat.driver):
        served = dict(pinned["libraries"])
        # Some programs open the host's by its real path, and a process can't have two.
        if hosts := resolved.host_drivers.get(pinned["vendor"]):
            served[os.path.basename(os.path.realpath(hosts))] = served[os.path.basename(hosts)]
        yield from (("serve", name, runfile) for name, runfile in served.items())


def _plugin_rows(names: Sequence[str], environment: Mapping[str, str]) -> Iterator[Row]:
    """A plugin that a variable names may have any name."""
    for value in (each for name in names for each in environment.get(name, "").split(",")):
        stem, has_ending, _ = os.path.basename(value).partition(".so")
        if has_ending:
            yield "machine", stem


def _fallback_rows(vendored: Sequence[Fallback], environment: Mapping[str, str]) -> Iterator[Row]:
    """Even the host's copy needs a row, or the SDK's libraries would find theirs by RUNPATH."""
    for library in vendored:
        chosen = next(ld_so.copies(library["names"][0], environment), library["runfile"])
        yield from (("private", name, chosen, library["scope"]) for name in library["names"])


def site_folder(site: str) -> str:
    return site + _SITE_FOLDER


def offer_sitecustomize(environment: dict[str, str], site: str) -> None:
    inherited = environment.pop("PYTHONPATH", "")
    entries = inherited.split(":") if inherited else []
    entries = [entry for entry in entries if not entry.endswith(_SITE_FOLDER)]
    if site:
        environment[SITE] = site_folder(site)
    if site and ":" not in site:
        entries.insert(0, site_folder(site))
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


def needs_a_home(environment: Mapping[str, str], own: Mapping[str, str]) -> bool:
    """Whether HOME can't be written to, and the target's `own` variables don't choose it."""
    return "HOME" not in own and not os.access(environment.get("HOME", ""), os.W_OK)
