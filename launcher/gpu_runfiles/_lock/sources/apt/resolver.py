"""Chooses one version of each package that the requirements lead to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock.gfx import Architectures
from gpu_runfiles._lock.sources.apt import host
from gpu_runfiles._lock.sources.apt.catalog import Catalog
from gpu_runfiles._lock.sources.apt.index import Package
from gpu_runfiles._lock.sources.apt.relations import Relation, parse


class _Demand(NamedTuple):
    relation: Relation
    #: None stands for gpu.yaml.
    by: Package | None

    def __str__(self) -> str:
        who = f"{self.by.name} {self.by.version}" if self.by else "gpu.yaml"
        return f"{who} needs {self.relation}"


@dataclass
class Choice:
    packages: dict[str, Package] = field(default_factory=dict)
    depends: dict[str, list[str]] = field(default_factory=dict)
    #: Dependencies that no source has, each with a package that needs it.
    absent: dict[str, str] = field(default_factory=dict)
    #: Every name that was needed, whether or not it was taken.
    needed: set[str] = field(default_factory=set)


class _TooEarlyError(Exception):
    """A package was chosen before a demand that rules its version out was known."""


class Resolver:
    def __init__(self, catalog: Catalog, exclude: Collection[str], gfx: Architectures) -> None:
        self._catalog = catalog
        self._exclude = exclude
        self._gfx = gfx
        self._learned: dict[str, list[_Demand]] = {}
        self._choice = Choice()
        self._pending: list[Package] = []

    def choose(self, requirements: Sequence[Relation]) -> Choice:
        # This ends, since each new start knows one more demand.
        while True:
            self._choice, self._pending = Choice(), []
            try:
                for requirement in requirements:
                    self._choice.needed.add(requirement.name)
                    if not self._is_unwanted(requirement.name):
                        self._take([requirement], None)
                while self._pending:
                    package = self._pending.pop(0)
                    for need in parse(package.depends):
                        self._satisfy(need, package)
                return self._choice
            except _TooEarlyError:
                continue

    def _is_unwanted(self, name: str) -> bool:
        return name in self._exclude or not self._gfx.keeps(name)

    def _is_left_out(self, name: str) -> bool:
        return host.is_bound_to_host(name) or host.is_base_system(name) or name in self._exclude

    def _satisfy(self, need: list[Relation], by: Package) -> None:
        choice = self._choice
        choice.needed.update(relation.name for relation in need)
        need = [relation for relation in need if self._gfx.keeps(relation.name)]
        offers = [(relation, self._catalog.candidates(relation)) for relation in need]
        for package in (package for _, packages in offers for package in packages):
            if choice.packages.get(package.name) == package:
                choice.depends[by.name].append(package.name)
                return
        for relation, packages in offers:
            if self._is_left_out(relation.name):
                return
            if packages:
                choice.needed.add(packages[0].name)
                if packages[0].essential or self._is_left_out(packages[0].name):
                    return
                break
        if any(self._catalog.versions(relation.name) for relation in need):
            self._take(need, by)
        elif need:
            choice.absent.setdefault(" | ".join(relation.name for relation in need), by.name)

    def _take(self, need: list[Relation], by: Package | None) -> None:
        choice = self._choice
        offers = [
            (relation, package)
            for relation in need
            for package in self._catalog.candidates(relation)
        ]
        usable = [(relation, package) for relation, package in offers if self._fits(package)]
        wanted = [offer for offer in usable if not self._is_unwanted(offer[1].name)]
        if usable and not wanted:
            return
        for relation, package in wanted:
            if package.name not in choice.packages:
                choice.packages[package.name] = package
                choice.depends[package.name] = []
                self._pending.append(package)
            elif choice.packages[package.name] != package:
                demands = self._learned.setdefault(package.name, [])
                if _Demand(relation, by) in demands:
                    continue
                demands.append(_Demand(relation, by))
                raise _TooEarlyError
            if by:
                choice.depends[by.name].append(package.name)
            return
        raise self._conflict(need, by)

    def _fits(self, package: Package) -> bool:
        return all(
            self._meets(package, demand)
            for demand in self._learned.get(package.name, [])
            # A demand lapses when the version that made it has been ruled out.
            if demand.by is None
            or all(self._meets(demand.by, each) for each in self._learned.get(demand.by.name, []))
        )

    def _meets(self, package: Package, demand: _Demand) -> bool:
        return package in self._catalog.candidates(demand.relation)

    def _conflict(self, need: list[Relation], by: Package | None) -> UserError:
        demands = [" or ".join(str(_Demand(relation, by)) for relation in need)]
        demands += [str(each) for relation in need for each in self._learned.get(relation.name, [])]
        there = [each for relation in need for each in self._catalog.versions(relation.name)]
        return UserError(
            f"{', and '.join(dict.fromkeys(demands))}. The sources have {', '.join(there)}."
            " Pin versions that go together, add a source, or exclude the package."
        )
