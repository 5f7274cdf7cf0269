"""Sorts files into packages, and declares the one action that reads each."""

load("@bazel_skylib//lib:structs.bzl", "structs")
load(
    "//launcher/rules/private:files.bzl",
    "LINKED_NAMES",
    "by_folder",
    "listing_line",
    "repository_of",
    "runfile_name",
    "title",
)
load(
    "//launcher/rules/private:names.bzl",
    "is_in_vendor_folder",
    "is_link_stub",
    "is_shared_library",
    "marks_a_gpu_wheel",
    "site_packages_of",
    "vendor_of",
    "wheel_name",
)
load("//launcher/rules/private:tool.bzl", "IN_A_WORKER", "run_tool")
load(
    "//launcher/rules/private:vendors.bzl",
    "BUILD_TOOLS",
    "COMPILERS",
    "DRIVER_HEADERS",
    "MERGED_ROOT",
    "RECORDS",
    "WHEEL_WORDS",
)
load(":bytecode.bzl", "ToolchainPythonInfo", "bytecode_of", "standard_bytecode")
load(":providers.bzl", "PackageInfo")

visibility("//...")

_METADATA = ".dist-info/METADATA"
_CODE = ("py", "pyc", "pyi")
_CODE_AND_HEADERS = _CODE + ("cuh", "h", "hpp")
_NO_LAYOUT = struct(is_for_root = False, kernel_folders = (), library_folders = ())
_DEFAULTS = {
    "bytecode": None,
    "files": depset(),
    "is_gpu": False,
    "layout": _NO_LAYOUT,
    "merged_from": (),
    "name": "",
    "scan": None,
    "scanned": depset(),
    "sdk": "",
    "top_folders": (),
    "vendors": (),
    "version": "",
}

def new_package(ctx, kind, root, **fields):
    return PackageInfo(kind = kind, root = root, label = title(ctx.label), **(_DEFAULTS | fields))

def relabelled(ctx, package):
    """Messages name a package by the target that the user named, such as a group."""
    return PackageInfo(**(structs.to_dict(package) | {"label": title(ctx.label)}))

def by_path(package):
    """Returns each of a package's files by its path under the root."""
    return {runfile_name(file)[len(package.root) + 1:]: file for file in package.files.to_list()}

def _listing_lines(file, expander):
    return [listing_line(each) for each in expander.expand(file)]

def _tree_artifact_lines(tree, expander):
    return [listing_line(each) for each in expander.expand(tree) if _is_scanned(each, _split(runfile_name(each)))]

def _vendors(files):
    """Nobody knows yet what a tree artifact holds."""
    if any([file.is_directory for file in files]):
        return tuple(COMPILERS)
    found = {vendor_of(file.basename): None for file in files if ".so" in file.basename}
    return tuple([name for name in found if name])

def _scan(ctx, key, listed, read, holds, lines = _listing_lines):
    """Returns the fields of a package whose scan has `listed` and reads `read`. `_plan/action.py` explains `holds`."""
    scanned = depset(listed)
    start = "%s.%x" % (ctx.label.name, hash(key) & 0xffffffff)
    listing, scan = ctx.actions.declare_file(start + ".gpu_listing"), ctx.actions.declare_file(start + ".gpu_scan")
    ctx.actions.write(listing, ctx.actions.args().set_param_file_format("multiline").add_all(scanned, map_each = lines))
    run_tool(
        ctx,
        ["scan", scan, listing, holds],
        inputs = read + [listing],
        outputs = [scan],
        execution_requirements = IN_A_WORKER,
        mnemonic = "GpuScan",
        progress_message = "Reading the libraries of %{label}",
    )
    return {"scan": scan, "scanned": scanned}

def sdk_package(ctx, root, files, key = "sdk", **fields):
    """Makes a package of an SDK's files.

    Args:
      ctx: The aspect's context.
      root: The SDK's.
      files: A list of them.
      key: Tells it from another package of this target with the same root.
      **fields: An archive's `name`, `sdk` and `version`.

    Returns:
      Its PackageInfo.
    """
    names = {file: runfile_name(file) + "/" for file in files}
    for name in names.values():
        if not name.startswith(root + "/"):
            message = "%s: its GpuSdkInfo has %s, which is not under its root %s. %s"
            remedy = "Give the runfile path of a folder that holds them all."
            fail(message % (title(ctx.label), name[:-1], root, remedy))
    listed = [file for file in files if not is_link_stub(names[file][len(root):])]
    is_archive = any([RECORDS in file.path for file in listed])
    read = [file for file in listed if not is_archive or _is_read_in_an_archive(file)]
    fields |= _scan(ctx, key + root, listed, read, "sdk") | {"vendors": _vendors(read)}
    return new_package(ctx, "archive" if is_archive else "sdk", root, files = depset(files), is_gpu = True, **fields)

def _is_read_in_an_archive(file):
    """Its record stands for the content of all the rest."""
    is_described = RECORDS in file.path or file.path.endswith((_METADATA, ".pth")) or file.basename in DRIVER_HEADERS
    return is_described or file.is_directory or is_shared_library(file.basename)

def interpreter_packages(ctx, python):
    """Returns a list with the package of a PyRuntimeInfo, unless that is the host's Python."""
    if not python.interpreter:
        return []
    return [new_package(
        ctx,
        "interpreter",
        runfile_name(python.interpreter).rpartition("/")[0].removesuffix("/bin"),
        bytecode = standard_bytecode(ctx, python),
        files = python.files or depset(),
        scanned = depset([python.interpreter]),
    )]

def _split(name):
    """Returns the `root` that is a runfile's site-packages and its `path` there, or its repository and None."""
    site = site_packages_of(name)
    return struct(path = name[len(site) + 1:], root = site) if site else struct(path = None, root = repository_of(name))

def _is_library(file):
    return file.basename.startswith("lib") and is_shared_library(file.basename) and LINKED_NAMES not in file.path

def _unlisted_extensions(path):
    """A wheel's data is listed for the exports. Its code says nothing, nor do a framework's headers."""
    return _CODE if is_in_vendor_folder(path) else _CODE_AND_HEADERS

def _is_scanned(file, place):
    if place.path == None:
        return _is_library(file)
    return file.extension not in _unlisted_extensions(place.path) and LINKED_NAMES not in file.path

def _top_folders(paths):
    return tuple({path.partition("/")[0]: None for path in paths})

def _packages_in(root, folders):
    """Returns each folder in a site-packages, with whether the wheel itself has an `__init__.py` there."""
    found = []
    for name in _top_folders([folder[len(root) + 1:] for folder in folders]):
        own = folders.get("%s/%s/" % (root, name), [])
        if name and not name.endswith(".dist-info"):
            found.append((name, any([file.basename == "__init__.py" and file.is_source for file in own])))
    return tuple(found)

def _wheels(ctx, root, folders):
    """Takes the files of one site-packages, as `by_folder` sorts them."""
    files, listed = [], {}
    for folder, own in folders.items():
        files += own
        path = folder[len(root) + 1:]
        unlisted = _unlisted_extensions(path)
        if LINKED_NAMES not in own[0].path:
            listed |= {path + file.basename: file for file in own if file.extension not in unlisted}
    libraries = [path for path in listed if is_shared_library(path)]
    kernels = [path for path in listed if "gfx" in path]
    vendors = [path for path in listed if is_in_vendor_folder(path)]
    metadata = [path for path in listed if path.endswith(_METADATA) and path.count("/") == 1]
    fields = {
        "bytecode": bytecode_of(ctx, ctx.attr._python[ToolchainPythonInfo].runtime, root, folders),
        "files": depset(files),
        "is_gpu": any([marks_a_gpu_wheel(path) for path in vendors[:1] + libraries]),
        "scanned": depset(listed.values()),
        "top_folders": _packages_in(root, folders),
        "vendors": _vendors([listed[path] for path in libraries]),
    }
    tools = [name for name in BUILD_TOOLS if "%s/data/bin/%s" % (name, name) in listed]
    is_named_for_gpus = any([word in path for word in WHEEL_WORDS for path in metadata])
    if libraries or kernels or vendors or tools or is_named_for_gpus:
        path_files = [path for path in listed if path.endswith(".pth") and "/" not in path]
        read = listed.values() if fields["is_gpu"] else [listed[path] for path in libraries + metadata + path_files]
        fields |= _scan(ctx, root, listed.values(), read, "wheels" if fields["is_gpu"] else "other")
        fields["layout"] = struct(
            is_for_root = MERGED_ROOT.parent in _top_folders(vendors),
            kernel_folders = _top_folders(kernels),
            library_folders = _top_folders([path for path in libraries if _is_library(listed[path])]),
        )
    projects = [path.removesuffix(_METADATA).partition("-") for path in metadata]
    named = [{"name": wheel_name(name), "version": version} for name, _, version in projects]

    # Nothing says which file is whose where several are installed in one folder.
    described = [fields | named[0]] if len(named) == 1 else [fields] + named
    return [new_package(ctx, "wheel", root, **each) for each in described]

def _tree_artifact(ctx, tree):
    """Nobody knows yet which folders it has."""
    layout = struct(
        is_for_root = MERGED_ROOT.parent in tree.path,
        kernel_folders = ("?",) if "gfx" in tree.path else (),
        library_folders = ("?",),
    )
    root = runfile_name(tree)
    scanned = _scan(ctx, root, [tree], [tree], "wheels", _tree_artifact_lines)
    return new_package(
        ctx,
        "tree_artifact",
        root,
        files = depset([tree]),
        layout = layout,
        vendors = _vendors([tree]),
        **scanned
    )

def _outside_wheels(ctx, repository, files):
    if [file for file in files if runfile_name(file).startswith(repository + RECORDS)]:
        return [sdk_package(ctx, repository, files, key = "")]

    # A wheel's programs lie beside its site-packages.
    tools = ["%s/bin/%s" % (repository, name) for name in BUILD_TOOLS if repository != "_main"]
    found = [
        file
        for file in files
        if _is_library(file) or (file.basename in BUILD_TOOLS and runfile_name(file) in tools)
    ]
    if not found:
        return []
    scanned = _scan(ctx, repository, found, found, "other")
    return [new_package(ctx, "loose", repository, files = depset(found), vendors = _vendors(found), **scanned)]

def packages_among(ctx, files):
    """Sorts files that no dependency has accounted for.

    Args:
      ctx: The context of the rule, or of the aspect on the target, that has the files.
      files: A list of them.

    Returns:
      A list of PackageInfo.
    """
    found = [_tree_artifact(ctx, file) for file in files if file.is_directory]
    plain = [file for file in files if not file.is_directory] if found else files
    sites, repositories = {}, {}
    for folder, own in by_folder(plain).items():
        place = _split(folder)
        if place.path == None:
            repositories.setdefault(place.root, []).extend(own)
        else:
            sites.setdefault(place.root, {})[folder] = own
    found += [each for root, own in sites.items() for each in _wheels(ctx, root, own)]
    return found + [each for root, own in repositories.items() for each in _outside_wheels(ctx, root, own)]
