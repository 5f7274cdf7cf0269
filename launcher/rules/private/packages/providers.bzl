"""What the rules tell each other about packages."""

visibility("//...")

GpuSdkInfo = provider(
    doc = """An SDK, or a part of one. Targets with one `root` are one SDK.

A launched program gets it whether it is named in `sdks` or reached through `deps` and `data`.""",
    fields = {
        "files": "depset of File: all of its files.",
        "root": "string: the runfile path of the folder that holds them.",
    },
)

PackageInfo = provider(
    doc = "One package. package.bzl makes them, and nothing else works out what a file belongs to.",
    fields = {
        "bytecode": "Runfiles with the `__pycache__` folders of a wheel or an interpreter, or None.",
        "files": "depset of File: all of its files.",
        "is_gpu": "Whether it is an SDK's, or a wheel whose files are named after CUDA or ROCm.",
        "kind": """`archive` of a locked SDK; any other `sdk`; `wheel`; `tree_artifact`, which may hold
wheels; `merge` of wheels; Python's `interpreter`; or `loose` libraries of one repository.""",
        "label": "The target that has it, as its user would write that.",
        "layout": "For merge.bzl: its `library_folders` and `kernel_folders` in site-packages, and `is_for_root`.",
        "merged_from": "For a merged root, the roots of its wheels.",
        "name": "An archive's or a wheel's. A wheel's is in lower case, with dashes.",
        "root": "The runfile path of the folder that holds the files. A wheel's is its site-packages.",
        "scan": "The File that says all that a plan needs of it, or None if it can't matter to one.",
        "scanned": "depset of the files that the scan lists. A program that has these has the package.",
        "sdk": "The name of an archive's SDK.",
        "top_folders": "A wheel's folders in site-packages, each paired with whether it has an `__init__.py`.",
        "vendors": "The names of those whose libraries it may have.",
        "version": "An archive's or a wheel's.",
    },
)

PackagesInfo = provider(
    doc = "The packages that a target brings into a program's runfiles.",
    fields = {
        "as_sdk": "The list of packages that it stands for in `sdks`, or None if it is a library or a program.",
        "covers_outputs": "Whether the packages cover its default outputs too.",
        "declared_links": "depset of the files that were declared as symbolic links. It is empty from Bazel 8 on.",
        "dependencies": "The Label and the PackagesInfo of each target that it has packages from.",
        "is_precompiled": "Whether rules_python puts bytecode of its own beside the wheels' files.",
        "is_settled": "Whether its runfiles are known to agree. If not, the target above it checks that.",
        "launched": "depset of the LaunchedInfo of each launched program.",
        "merges": "What merge.bzl made of the wheels in `own`.",
        "nested": "depset of the PackageInfo that come from launched programs in `data`.",
        "own": "depset of all other PackageInfo, in the order of the dependencies.",
        "plans": "depset of what plan.bzl needs in order to plan each launched program again.",
        "python_programs": "depset of the Label of each of rules_python's programs. What those make is no package.",
    },
)

LaunchedInfo = provider(
    doc = "Marks a launched program. The aspect gives it to a Python target, whose rule is not ours.",
    fields = {
        "interpreter_stub": "For a Python target, the File that is NAME.python. Otherwise None.",
        "label": "The program's Label.",
        "python": "The PyRuntimeInfo that it runs on, or None if it is no Python program.",
        "stub": "The File that starts it, also on a host with no Python.",
    },
)

EntryInfo = provider(
    doc = "Marks the main file of a launched Python target.",
    fields = {"target": "That target's Label."},
)

ArchiveInfo = provider(doc = "What the lock says of an archive.", fields = ["name", "sdk", "version"])

LockedInfo = provider(
    doc = "What the lock says of an SDK, or of one of its groups.",
    fields = {
        "gfx": "The architectures whose kernels are kept.",
        "runtimes": "The names of the archives in each group that device code links, by the group's name.",
        "types": "The types of the SDK's archives.",
    },
)
