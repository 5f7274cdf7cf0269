"""The shape of a vendor's data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from gpu_runfiles import _names


class Family:
    """A set of libraries, given as stems ("libcudart") and patterns of stems ("libcudnn_*")."""

    def __init__(self, words: str = "") -> None:
        self.stems = frozenset(word for word in words.split() if "*" not in word)
        self.patterns = tuple(word for word in words.split() if "*" in word)

    def __contains__(self, file_name: str) -> bool:
        stem = _names.stem(file_name)
        return stem is not None and (
            stem in self.stems or any(fnmatchcase(stem, pattern) for pattern in self.patterns)
        )


@dataclass(frozen=True)
class Export:
    """A variable that names a place in an SDK. Where the SDK has no such place, it is removed."""

    variable: str
    #: Matches the end of a file's path. The value is that path, to the end of the group "value".
    #: With None, the value is the SDK's root; with "", the variable is only ever removed.
    pattern: str | None = None
    #: The stem of the library that reads it. The value comes from the SDK that serves that library.
    reader: str | None = None
    #: Whether several matching places mean that the library is better left to search for itself.
    only_if_unique: bool = False
    #: If given, the variable is a list of flags, and this one of them takes the value.
    flag: str | None = None


@dataclass(frozen=True)
class Component:
    """A part of an SDK that a target can ask for by itself, as `@cuda//:cublas`."""

    name: str
    #: The stem of its library, if it has one.
    stem: str | None
    #: Matches the whole name of each of its packages, in every ecosystem.
    packages: str
    #: The components that it links or opens at run time, which packages don't always declare.
    uses: tuple[str, ...] = ()


@dataclass(frozen=True)
class DriverSearch:
    """How to find the driver's libraries, which lie together in one folder."""

    library: str
    #: Where hosts put them without telling ld.so, except through a variable that tests don't get.
    folders: tuple[str, ...]
    #: Is set to the folder.
    variable: str


@dataclass(frozen=True)
class TestNeeds:
    """What a test on the vendor's devices has to be given."""

    #: The variable that says which devices a process sees.
    mask: str
    #: Variables that pick among those again, by index. The first that is set counts.
    inner_masks: tuple[str, ...]
    #: Variables that name a cache, which is otherwise in the home folder.
    caches: tuple[str, ...]
    #: Patterns for the device files that a sandbox needs.
    device_files: tuple[str, ...]
    jax_platform: str


@dataclass(frozen=True)
class Vendor:
    name: str
    #: The SDK's libraries. They are served to everyone, or else refused.
    libraries: Family
    #: The kernel driver's libraries, and plugins that have to match the machine's network.
    driver: Family
    host_plugins: Family
    #: Files that mark an SDK's root, as `Export.pattern`s, best first. Any library is the last.
    root_marks: tuple[str, ...]
    exports: tuple[Export, ...]
    #: Matches the folder, in site-packages, in which one of the vendor's own wheels has its files.
    wheel_folder: str
    components: tuple[Component, ...]
    #: A process reaches a GPU through one of these. The first is the usual one.
    device_nodes: tuple[str, ...]
    tests: TestNeeds
    driver_search: DriverSearch | None = None
    #: The libraries whose soname's first number is the SDK's major version.
    numbered_like_the_sdk: Family = field(default_factory=Family)
    #: For each major version of the SDK, the oldest series of drivers that runs it.
    least_driver: Mapping[int, int] = field(default_factory=dict)


#: The folders in which an SDK has libraries, seen from its root.
LIBRARY_FOLDER = r"(?:targets/[^/]+/|nvvm/|extras/CUPTI/)?lib(?:64)?(?:/[^/]+-linux-gnu)?"
