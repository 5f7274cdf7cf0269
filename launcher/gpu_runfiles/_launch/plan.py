"""The shape of a plan. It names files by runfile, and says nothing of any machine."""

from typing import TypedDict


class Place(TypedDict):
    """A file or a folder. A manifest lists no folders, so they are found from a file in them."""

    anchor: str
    levels_up: int


class PlannedExport(TypedDict):
    variable: str
    flag: str | None
    #: With None, an inherited value is removed.
    place: Place | None


class RuntimeLibrary(TypedDict):
    """A vendored part of the C++ runtime."""

    soname: str
    runfile: str
    #: A copy that defines these symbol versions is at least as new.
    newest_versions: list[str]
    glibc: list[int]
    #: The scopes of the SDKs that have a copy.
    scopes: list[str]


class Driver(TypedDict):
    library: str
    folders: list[str]
    variable: str


class Plan(TypedDict):
    #: Every runfile that the table mentions.
    libraries: list[str]
    #: Those of whose libraries the program has any.
    vendors: list[str]
    exports: list[PlannedExport]
    cxx_runtime: list[RuntimeLibrary]
    drivers: list[Driver]
    #: Runfiles that are named like a driver's library, and must not be taken for the host's.
    vendored_drivers: list[str]


class Target(TypedDict):
    """What a Bazel target's plan file holds."""

    label: str
    program: str
    #: Whether the program's own Python toolchain runs the launcher.
    is_python: bool
    loader: str
    table: str
    inventory: str
    env: dict[str, str]
    #: How many devices a test leases. It is None for a binary.
    gpus: int | None
    plan: Plan
