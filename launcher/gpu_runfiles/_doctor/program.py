"""A program's libraries, and which of them each name means."""

from collections.abc import Mapping

from gpu_runfiles._errors import UserError
from gpu_runfiles._launch.environment import Setting
from gpu_runfiles._plan.inventory import Inventory, KnownLibrary
from gpu_runfiles._vendors.cuda import CUDA
from gpu_runfiles._vendors.model import Vendor


class Program:
    def __init__(self, setting: Setting, inventory: Inventory, inherited: Mapping[str, str]):
        self.setting = setting
        self.inventory = inventory
        #: What the program would start with if there were no launcher.
        self.environment = {**inherited, **setting.own}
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

    def path(self, runfile: str) -> str:
        try:
            return self.setting.locate(runfile)
        except UserError:  # If the program needs the file, `cannot-launch` says so.
            return runfile

    def uses(self, vendor: Vendor) -> bool:
        planned = {export["variable"] for export in self.setting.plan["exports"]}
        return any(export.variable in planned for export in vendor.exports)

    def cuda_majors(self) -> dict[int, KnownLibrary]:
        """Returns each major version of CUDA that is served, with a library that shows it."""
        majors: dict[int, KnownLibrary] = {}
        for library in self.served:
            number = library["soname"].partition(".so.")[2].partition(".")[0]
            if library["soname"] in CUDA.numbered_like_the_sdk and number.isdecimal():
                majors.setdefault(int(number), library)
        return dict(sorted(majors.items()))
