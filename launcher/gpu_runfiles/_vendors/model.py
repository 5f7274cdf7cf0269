"""The shape of a vendor's data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from gpu_runfiles._formats.names import Family, matching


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
    #: The stems of its other libraries, which `@cuda//cc:NAME` links too.
    siblings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Compiler:
    """What the rules that compile have to know."""

    #: The component that every program with device code links.
    runtime: str
    #: For code that includes the SDK's headers, whichever compiler reads them.
    defines: tuple[str, ...]
    #: The one that compiles and links.
    main_program: str
    #: Its executables, which call each other.
    tools: tuple[str, ...]
    #: Those that a launched program finds on PATH, and never takes from the host. Each has a folder
    #: in gpu_runfiles/compilers.
    on_path: tuple[str, ...]
    #: What brings the compiler and its headers, for each type of archive. "" is for any other.
    packages: Mapping[str, str]
    #: Headers that show a folder to be a toolkit's, each with the stem of its library.
    headers: Mapping[str, str]
    #: How the paths start of the SDK's headers, each with the packages that bring those.
    header_packages: Mapping[str, str]
    #: The folders of the libraries that are only headers, of which a project may have its own copy.
    header_only: tuple[str, ...]
    #: The headers that every device source needs.
    device_headers: tuple[str, ...]
    #: The folders of an SDK that have headers, besides `include`.
    include_folders: tuple[str, ...]
    #: What `gpu_kernel` can write, and an architecture for messages.
    formats: tuple[str, ...]
    example_architecture: str
    #: The folders of installed wheels that have the libraries. See `MergedRoot` for the later ones.
    wheel_folders: tuple[str, ...]
    #: Further names for targets in `@SDK//cc`, each with the libraries that it may stand for.
    target_aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: What its static libraries may need, and words in the names of those that replace another.
    static_companions: tuple[str, ...] = ()
    static_variants: tuple[str, ...] = ()
    #: Headers that the runtime's include and another package has, each with that package's names.
    split_off_headers: Mapping[str, str] = field(default_factory=dict)
    #: The variables that name its host compiler.
    host_variables: tuple[str, ...] = ()
    #: Flags that would name another, each after the variable that may hold it.
    host_flags: tuple[tuple[str, str], ...] = ()
    #: The static libraries that it links unasked.
    static_libraries: tuple[str, ...] = ()
    #: How the names start of packages that only a build needs, though a library's depend on them.
    build_only: tuple[str, ...] = ()
    #: Words in the names of the packages that must have the compiler's own version.
    same_version: tuple[str, ...] = ()
    #: Match the names of the package that has it, and of those that have to be of its release.
    main_packages: str = ""
    aligned_packages: str = ""
    #: The newest release that the two tables below know. A later one decides for itself.
    known_until: tuple[int, ...] = ()
    #: Each architecture's first release, and the first that lacks it again.
    architectures: Mapping[str, tuple[tuple[int, ...], ...]] = field(default_factory=dict)
    #: Each major version of GCC, and the first release that takes it.
    gcc: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    #: What it compiles for unasked, from each major version of the runtime on.
    default_architectures: Mapping[str, str] = field(default_factory=dict)
    #: The oldest clang that can take its place, and the first that knows each newer architecture.
    least_clang: int = 0
    clang_architectures: Mapping[str, int] = field(default_factory=dict)
    #: Its flags, each with the words that mean the same to clang, and those for its assembler.
    clang_flags: Mapping[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class ForwardCompatibility:
    """A newer user-space driver, made to run on some older kernel modules."""

    #: Matches the names of its packages.
    packages: str
    #: The ELF note of its main library that lists those modules' branches.
    note: str
    #: A file whose first line has the release of the loaded module.
    kernel_release: str
    #: The libraries that have to come with it, each with the first branch that has it.
    companions: Mapping[str, int]
    #: Those of the driver's libraries that stay the host's, whatever lies beside it.
    hosts: Family
    #: From each of these branches on, the least architecture that it serves.
    least_architectures: Mapping[int, int]


class LinkStub(NamedTuple):
    """One of a driver's libraries that programs link."""

    #: That of its target in `@SDK//cc`.
    name: str
    soname: str
    #: The SDK's headers that declare its functions, and how their names start.
    headers: tuple[str, ...]
    prefix: str
    #: What macros may add to those names.
    endings: tuple[str, ...] = ("",)


@dataclass(frozen=True)
class Driver:
    """The user-space half of a kernel driver, whose libraries lie together in one folder."""

    libraries: Family
    main_library: str
    #: Where hosts put them without telling ld.so, except through a variable that tests don't get.
    folders: tuple[str, ...]
    #: Is set to the folder.
    variable: str
    #: Code for `_host.child.ask`, which answers `version`, and `devices` as `DeviceInfo`'s fields.
    query: str
    #: The same, given the driver's folder, to answer its `release` where no file says it.
    release_query: str
    #: The vendor's command that shows whether it works.
    tool: str
    #: For each major version of the SDK, the oldest series of drivers that runs it.
    least_series: Mapping[int, int]
    #: For each library that compiles for it at run time, code as for `query`. That answers the
    #: `version`, and the `architectures` that it knows if it can tell.
    jit_queries: Mapping[str, str]
    compat: ForwardCompatibility
    #: That of the main library is the first.
    link_stubs: tuple[LinkStub, ...]


class DeviceInfo(NamedTuple):
    name: str
    architecture: str
    #: As the vendor's mask takes it. Not every device has one.
    uuid: str | None
    #: All of its memory, in units of 1024 KiB. It is 0 if that is not known.
    megabytes: int = 0
    #: What equal devices have in common, where `name` doesn't say that.
    model: str = ""
    #: A container may list all of the host's devices, and can open only those that it was given.
    is_reachable: bool = True
    #: Tells it from all others of the machine, where the UUID doesn't.
    identity: str | None = None


class UnderWsl(NamedTuple):
    """How a vendor's devices are found under WSL, whose kernel lists none."""

    #: The SDK's library to ask, and code as for `Driver.query`.
    library: str
    query: str
    #: Has to be 1 for that library to look there.
    variable: str


class SharingDaemon(NamedTuple):
    """A service through which processes share a device."""

    name: str
    #: How the names of its clients' variables start.
    prefix: str
    #: The variable that names its folder, the usual folder, and its socket there.
    folder_variable: str
    usual_folder: str
    socket: str


@dataclass(frozen=True)
class Devices:
    #: How the name of a device's architecture starts.
    architecture_prefix: str
    #: A process reaches a GPU through one of these. The first is the usual one.
    nodes: tuple[str, ...]
    #: Patterns for the device files that a sandbox needs.
    files: tuple[str, ...]
    #: The variable that says which devices a process sees.
    mask: str
    #: Patterns for the files and folders that change with the kernel module or the devices.
    signs_of_change: tuple[str, ...]
    #: Returns that of the loaded kernel module, or "".
    module_release: Callable[[], str]
    #: Variables that pick among those again, by index. The first that is set counts.
    inner_masks: tuple[str, ...] = ()
    #: Variables that change what an index means.
    order_variables: tuple[str, ...] = ()
    #: Lists them, for a vendor with no `Driver` to ask.
    from_kernel: Callable[[], Iterable[DeviceInfo]] = tuple
    #: Returns the architecture that an environment makes all devices pass for, if there is one.
    passing_for: Callable[[Mapping[str, str]], str | None] = lambda environment: None
    under_wsl: UnderWsl | None = None
    sharing_daemon: SharingDaemon | None = None


@dataclass(frozen=True)
class MergedRoot:
    """How wheels that each have a folder of their own are merged under one root."""

    #: Their folders are in this one.
    parent: str
    #: With a number, this names a folder that the wheels of one major version share.
    shared_prefix: str
    #: The folders that stay apart from such a shared one.
    apart: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """Where the vendor's packages put their files. A * stands for any part of one name."""

    #: Folders in site-packages that are an SDK's root.
    wheel_roots: tuple[str, ...]
    #: Matches the names of the wheels that are parts of the SDK, or that only require those.
    wheel_names: str
    #: Folders there that have only libraries.
    wheel_libraries: tuple[str, ...] = ()
    #: A wheel that has one of these in its name, or in a library's path, is built for the vendor.
    wheel_words: tuple[str, ...] = ()
    merged_root: MergedRoot | None = None
    #: How the path starts of a toolkit that the vendor's installer has put on a host.
    usual_place: str = ""
    #: Where system packages have the root, best first.
    system_roots: tuple[str, ...] = ()
    #: Folders of the root that other software doesn't have, and those with a lib of their own.
    top_folders: tuple[str, ...] = ()
    library_parents: tuple[str, ...] = ()
    #: The folders of tools that bring libraries of their own.
    tool_folders: tuple[str, ...] = ()
    #: A root that a compiler can use has this.
    main_header: str = ""
    #: The endings of files that hold kernels, and have their architecture in their name.
    kernel_endings: tuple[str, ...] = ()

    @property
    def library_folders(self) -> list[str]:
        """The folders in which an SDK has libraries, seen from its root, the longest first."""
        names = product((*self.library_parents, ""), ("lib", "lib64"), ("*-linux-gnu", ""))
        return ["/".join(filter(None, each)) for each in names]

    def root_mark(self, stem: str) -> str:
        return rf"(?P<value>){matching(self.library_folders)}/{stem}\.so[^/]*"


@dataclass(frozen=True)
class Vendor:
    name: str
    maker: str
    #: The SDK's libraries. They are served to everyone, or else refused.
    libraries: Family
    #: How the names of its other libraries start. Those are served wherever an SDK holds them.
    library_prefixes: tuple[str, ...]
    #: Those of `libraries` that another opens only when asked to, and that may lack what they need.
    optional_libraries: Family
    #: Plugins that have to match the machine's network.
    host_plugins: Family
    #: For each variable that can name such a plugin, the stem of the one that is loaded otherwise.
    plugin_variables: Mapping[str, str]
    #: The stem of the library that loads them.
    plugin_user: str
    #: Matches the names of the system packages that have to match the machine's kernel.
    host_packages: str
    #: Files that mark an SDK's root, as `Export.pattern`s, best first. Any library is the last.
    root_marks: tuple[str, ...]
    exports: tuple[Export, ...]
    layout: Layout
    components: tuple[Component, ...]
    compiler: Compiler
    devices: Devices
    #: Variables that name a cache, which is otherwise in the home folder.
    caches: tuple[str, ...]
    jax_platform: str
    driver: Driver | None = None
    #: Matches the names of the system packages that take another's place, and work only under WSL.
    wsl_packages: str = ""
    #: The libraries whose soname's first number is the SDK's major version.
    numbered_like_the_sdk: Family = field(default_factory=Family)
    #: Those that manage, profile, debug or reach WSL's driver. Unless pinned, they are the host's.
    management: Family = field(default_factory=Family)
    #: Patterns for the paths of its profilers' and debuggers' own files, under any folder.
    tool_paths: tuple[str, ...] = ()
    #: How the names start of packages that make a conda environment a rival of the SDK.
    conda_packages: tuple[str, ...] = ()
    #: For each project that is a source package which chooses wheels, what to lock in its place.
    source_packages: Mapping[str, str] = field(default_factory=dict)
    #: Matches the projects that have wheels only in its own index, which follows.
    own_index: tuple[str, str] | None = None


def removed(variables: str) -> tuple[Export, ...]:
    """Variables that would lead to a host's toolkit, and whose readers do right without them."""
    return tuple(Export(variable, "") for variable in variables.split())
