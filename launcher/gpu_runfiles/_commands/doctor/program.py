"""A program's libraries, and which of them each name means."""

from gpu_runfiles._formats.plan import Inventory, KnownLibrary
from gpu_runfiles._launch.environment import ResolvedPlan
from gpu_runfiles._vendors.model import Vendor


class Program:
    def __init__(self, resolved: ResolvedPlan, inventory: Inventory):
        self.resolved = resolved
        self.inventory = inventory
        self.path = resolved.describe
        #: What the program would start with if there were no launcher.
        self.environment = {**resolved.inherited, **resolved.own}
        self.compat_driver = resolved.compat.driver if resolved.compat else None
        self.libraries = sorted(inventory["libraries"], key=lambda one: one["soname"].lower())
        self.gpu = [library for library in self.libraries if library["is_gpu"]]
        self.served = [library for library in self.gpu if library["served_as"]]
        self.by_name = {name: library for library in self.served for name in library["served_as"]}
        for library in self.gpu:
            # A copy that lost its soname gives its other names to the winner.
            for name in library["names"]:
                self.by_name.setdefault(name, self.by_name.get(library["soname"], library))
        self._others = {
            (library["scope"], name): library
            for library in self.libraries
            if not library["is_gpu"]
            for name in library["names"]
        }

    def provider(self, name: str, requester: KnownLibrary) -> KnownLibrary | None:
        return self.by_name.get(name) or self._others.get((requester["scope"], name))

    def uses(self, vendor: Vendor) -> bool:
        planned = {export["variable"] for export in self.resolved.plan["exports"]}
        return any(export.variable in planned for export in vendor.exports)

    def majors(self, vendor: Vendor) -> dict[int, KnownLibrary]:
        """Returns each major version of the SDK that is served, with a library that shows it."""
        majors: dict[int, KnownLibrary] = {}
        for library in self.served:
            number = library["soname"].partition(".so.")[2].partition(".")[0]
            if library["soname"] in vendor.numbered_like_the_sdk and number.isdecimal():
                majors.setdefault(int(number), library)
        return dict(sorted(majors.items()))
