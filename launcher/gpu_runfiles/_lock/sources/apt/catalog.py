"""Looks packages up by real and virtual name, across repositories."""

from collections.abc import Iterable, Sequence

from gpu_runfiles._lock.model import Source
from gpu_runfiles._lock.sources.apt import host
from gpu_runfiles._lock.sources.apt.index import Package
from gpu_runfiles._lock.sources.apt.relations import Relation, parse, version_key


class Catalog:
    def __init__(self, sources: Sequence[Source], packages: Iterable[Package]) -> None:
        self._sources = sources
        #: The packages that have or provide each name, with the version that they give it.
        self._offers: dict[str, list[tuple[Package, str]]] = {}
        for package in packages:
            if not host.is_for_wsl(package.name):
                self._offers.setdefault(package.name, []).append((package, package.version))
                for name, _, version in (need[0] for need in parse(package.provides)):
                    self._offers.setdefault(name, []).append((package, version))

    @property
    def names(self) -> Iterable[str]:
        return self._offers.keys()

    def candidates(self, relation: Relation) -> list[Package]:
        """Returns the packages that satisfy a relation, best first."""
        offers = self._offers.get(relation.name, [])
        fitting = [package for package, version in offers if relation.allows(version)]
        fitting.sort(key=lambda package: version_key(package.version), reverse=True)
        return sorted(
            fitting,
            key=lambda package: (
                self._sources.index(package.source),
                package.name != relation.name,
                package.name,
            ),
        )

    def versions(self, name: str) -> list[str]:
        """Describes all that is on offer under a name."""
        return sorted(
            {f"{package.name} {package.version}" for package, _ in self._offers.get(name, [])}
        )
