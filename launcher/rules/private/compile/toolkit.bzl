"""Finds what compiling needs among an SDK's files, once for each SDK."""

load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:names.bzl", "is_link_stub", "is_shared_library", "link_name", "root_above")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:package.bzl", "by_path")
load("//launcher/rules/private/packages:providers.bzl", "LockedInfo", "PackagesInfo")
load(":compilers.bzl", "COMPILERS_OF")
load(":headers.bzl", "write_forwarders")
load(":vendor.bzl", "VENDORS", "vendor_among")

visibility("//...")

ToolkitInfo = provider(
    doc = "An SDK as a compiler and a linker see it.",
    fields = {
        "files": "Each File, by its path under the root.",
        "forwarders": "What `write_forwarders` returned, or None if only its compiler is used.",
        "gfx": "The architectures that the lock keeps.",
        "headers": "depset of File.",
        "includes": "The folders to search for them.",
        "label": "What to call it in a message.",
        "libraries": "For each stem, the File that is named by its soname.",
        "linkable": "The File of each shared and static library, by its `link_name`.",
        "programs": "What each of its vendor's compilers has found, by that one's name.",
        "remedy": "A sentence that says how to get a compiler into it.",
        "vendor": "CUDA or ROCM of vendor.bzl, or None if it has nothing of either.",
        "versions": "Each package's version, as far as that is known.",
    },
)

# The root's own comes first.
_INCLUDES = ["include"] + [folder for vendor in VENDORS for folder in vendor.facts.include_folders]

def _libraries(files):
    """No file can be read yet, and a soname is the shortest of a library's names that has a version."""
    ranked = [
        (root_above("/" + path.rpartition("/")[0]) != "", path.endswith(".so"), len(file.basename), len(path), path)
        for path, file in files.items()
        if is_shared_library(path) and not is_link_stub("/" + path)
    ]
    return {files[each[-1]].basename.partition(".")[0]: files[each[-1]] for each in sorted(ranked, reverse = True)}

def _linkable(files, libraries):
    archives = [path for path in files if path.endswith(".a")]
    archives = sorted(archives, key = lambda path: ("_static." in path, -len(path)))
    static = {link_name(path): files[path] for path in archives}
    return static | {link_name(file.basename): file for file in libraries.values()}

def _include_folders(files):
    """A toolkit as NVIDIA installs it may have its headers under targets/PLATFORM alone."""
    headers = [path for path in files if path.startswith("targets/") and "/include/" in path]
    nested = [path.partition("/include/")[0] + "/" for path in headers]
    is_flat = [vendor for vendor in VENDORS if vendor.facts.main_header in files]
    return [("" if is_flat or not nested else min(nested)) + folder + "/" for folder in _INCLUDES]

def _remedy(vendor, types):
    if not vendor:
        return "Name a CUDA or ROCm SDK, whose files are listed one by one."
    packages = vendor.facts.packages
    named = {packages.get(kind.partition(".")[0], packages[""]): None for kind in types or [""]}
    return "Add " + ", or ".join(named)

def describe(ctx, label, files, packages, types = [], gfx = [], where = "to it"):
    """Makes a ToolkitInfo.

    Args:
      ctx: The context of a rule or an aspect, or None if only the compiler is used.
      label: As in ToolkitInfo.
      files: The same.
      packages: The PackageInfo that they come from.
      types: The types of its archives.
      gfx: As in ToolkitInfo.
      where: Ends the sentence "Add these packages".

    Returns:
      It.
    """
    libraries = _libraries(files)
    vendor = vendor_among(files, libraries)
    headers, includes = {}, {}
    for folder in _include_folders(files):
        for path, file in files.items():
            # Debian has a second name there for each of clang's own.
            if path.startswith(folder) and not path.startswith("include/clang/"):
                headers[file] = None
                includes[file.path[:len(file.path) - len(path) + len(folder) - 1]] = None
    return ToolkitInfo(
        files = files,
        forwarders = write_forwarders(ctx, includes.keys(), headers.keys(), packages) if ctx else None,
        gfx = gfx,
        headers = depset(headers.keys()),
        includes = includes.keys(),
        label = label,
        libraries = libraries,
        linkable = _linkable(files, libraries),
        programs = {each.name: each.find(files) for each in COMPILERS_OF[vendor.name]} if vendor else {},
        remedy = _remedy(vendor, types) + (" %s." % where if vendor else ""),
        vendor = vendor,
        versions = {each.name: each.version for each in packages if each.name},
    )

def _toolkit_aspect(target, ctx):
    packages = target[PackagesInfo].as_sdk or []
    files = {path: file for each in packages if each.root == packages[0].root for path, file in by_path(each).items()}
    if LockedInfo not in target:
        return [describe(ctx, title(target.label), files, packages)]
    locked = target[LockedInfo]
    where = "to gpu.yaml, lock again, and name the whole SDK"
    return [describe(ctx, title(target.label), files, packages, locked.types, locked.gfx, where)]

# An aspect only so that the many targets of one SDK share the work. It follows no dependency.
toolkit_aspect = aspect(implementation = _toolkit_aspect, requires = [packages_aspect])
