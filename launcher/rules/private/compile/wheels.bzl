"""Takes headers and libraries from wheels that are no SDK."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "repository_of", "runfile_name", "title")
load("//launcher/rules/private:names.bzl", "is_in_vendor_folder", "is_shared_library")
load("//launcher/rules/private/packages:package.bzl", "by_path")
load("//launcher/rules/private/packages:providers.bzl", "PackagesInfo")
load(":linking.bzl", "as_needed", "linked_with", "links_beside", "to_link")
load(":torch.bzl", "TORCH", "torch_defines")

visibility("//...")

# Under a wheel's top folder. The last two are NumPy's.
_INCLUDES = ("include/", "_core/include/", "core/include/")
_HEADERS = ("cuh", "h", "hpp")

def wheels_of(targets):
    """Returns the PackageInfo of each wheel that these have or depend on."""
    packages = depset(transitive = [target[PackagesInfo].own for target in targets])
    return [each for each in packages.to_list() if each.kind == "wheel"]

def own_wheels(target):
    """Tells the wheel that a Python target stands for from those that it depends on.

    Args:
      target: Such as @pip//torch.

    Returns:
      A list of PackageInfo. With nothing to go by, it has them all.
    """
    wheels, label = wheels_of([target]), target.label
    in_repository = [each for each in wheels if repository_of(each.root) == label.repo_name]
    names = (label.name, label.package)
    with_name = [each for each in wheels if each.name.replace("-", "_") in names or each.label == title(label)]
    return with_name or in_repository or wheels

def files_of(wheels):
    """Returns each of their files by its path in site-packages."""
    return {path: file for wheel in wheels for path, file in by_path(wheel).items()}

def include_folders(paths):
    """Returns every folder named `include` above these paths, the shortest first."""
    folders = {path.partition("/include/")[0] + "/include": None for path in paths if "/include/" in path}
    return sorted(folders, key = len)

def usual_includes(files):
    """Returns the folders, such as `jaxlib/include`, in which wheels keep headers for others.

    Args:
      files: What `files_of` has returned.

    Returns:
      A list of paths in site-packages.
    """
    found = {}
    for path in files:
        top, _, rest = path.partition("/")
        if rest.startswith(_INCLUDES) and not is_in_vendor_folder(path):
            found["%s/%sinclude" % (top, rest.partition("include/")[0])] = None
    return depset(found.keys() + (TORCH.includes if TORCH.includes[0] in found else [])).to_list()

def _is_usual_library(path):
    top, _, rest = path.partition("/")
    if top == TORCH.name:
        return path in TORCH.libraries
    return rest.startswith("lib/lib") and rest.endswith(".so") and not is_in_vendor_folder(path)

def usual_libraries(files):
    return [path for path in sorted(files) if _is_usual_library(path)]

def headers_under(wheels, files, folders):
    """Returns the CcInfo of the headers in some folders of site-packages, with the defines that they need.

    Args:
      wheels: The PackageInfo of each.
      files: What `files_of` has returned for them.
      folders: Paths in site-packages.

    Returns:
      It.
    """
    starts = tuple([folder + "/" for folder in folders])
    headers, sites = [], {}
    for path, file in files.items():
        if path.startswith(starts):
            headers.append(file)
            sites.setdefault(path.partition("/")[0], {})[file.path.removesuffix(path)] = None
    includes = [site + folder for folder in folders for site in sites.get(folder.partition("/")[0], [])]
    torch = [each for each in wheels if each.name == TORCH.name and TORCH.includes[0] in folders]
    return CcInfo(compilation_context = cc_common.create_compilation_context(
        defines = depset(torch_defines(torch[0].version) if torch else []),
        headers = depset(headers),
        system_includes = depset(includes),
    ))

def link_from_anywhere(ctx, cc, files, libraries):
    """Links wheels' libraries for a program whose place is not known yet.

    Bazel gives a program the way to a link in its _solib folder. So the first library of each folder
    is linked through that, and its neighbours get links beside it. Those are linked only if used.

    Args:
      ctx: The rule's context.
      cc: What `cc_tools` returned.
      files: What `files_of` has returned.
      libraries: The paths of those to link.

    Returns:
      The `info`, which is a CcInfo, and the `links` that have to be among the runfiles.
    """
    shared = [files[path] for path in libraries if is_shared_library(path)]
    firsts = {file.dirname: file for file in reversed(shared)}
    beside = [file for file in files.values() if file.dirname in firsts and is_shared_library(file.basename)]
    archives = [files[path] for path in libraries if not is_shared_library(path)]
    flags = [file.path for file in archives] + as_needed(ctx, cc, shared)
    return struct(
        info = linked_with(ctx, flags, archives + beside, [to_link(ctx, cc, file) for file in firsts.values()]),
        links = links_beside(ctx, cc, beside),
    )

def _link_for_extension(ctx, cc, libraries):
    # So that the extension can be imported before the framework is.
    up = "../" * len([name for name in ("%s/%s" % (ctx.label.package, ctx.label.name)).split("/") if name])
    folders = {runfile_name(file).rpartition("/")[0]: None for file in libraries}
    flags = ["-Wl,-rpath,$ORIGIN/" + up + folder for folder in folders]
    return linked_with(ctx, flags + as_needed(ctx, cc, libraries), libraries)

def _require_usable(label, target):
    files = files_of(own_wheels(target))
    headers = [path for path, file in files.items() if file.extension in _HEADERS]
    if headers and not usual_includes(files) and not any([is_in_vendor_folder(path) for path in headers]):
        folders = include_folders(headers)
        example = folders[0] if folders else headers[0].rpartition("/")[0]
        remedy = "Put a gpu_cc_wheel of it in `deps`, with includes = [%r] or the like." % example
        fail("%s: `wheels` has %s, whose headers are in no usual folder. %s" % (label, title(target.label), remedy))

def use_wheels(ctx, label, cc, is_extension):
    """Builds against what `wheels` has, apart from a vendor's SDK.

    Args:
      ctx: The context of a rule that has `wheels`.
      label: What to call the target in a message.
      cc: What `cc_tools` returned.
      is_extension: Whether it is a Python extension, whose `deps` bring the wheels at run time.

    Returns:
      The CcInfos of the `headers` and of the `libraries`, and the `links` and the `targets` to carry.
    """
    for target in ctx.attr.wheels:
        _require_usable(label, target)
    wheels = wheels_of(ctx.attr.wheels)
    files = files_of(wheels)
    headers, libraries = headers_under(wheels, files, usual_includes(files)), usual_libraries(files)
    if is_extension or not libraries:
        linked = _link_for_extension(ctx, cc, [files[path] for path in libraries])
        return struct(headers = headers, libraries = linked, links = [], targets = [])
    linked = link_from_anywhere(ctx, cc, files, libraries)
    targets = [each for each in ctx.attr.wheels if usual_libraries(files_of(wheels_of([each])))]
    return struct(headers = headers, libraries = linked.info, links = linked.links, targets = targets)

def find_installed_wheels(ctx, sdk, infos):
    """Lets an extension in a wheel find the libraries of the wheels that are installed beside it.

    Args:
      ctx: The context of a rule that has `wheels`.
      sdk: Its ToolkitInfo.
      infos: The CcInfos that it links.

    Returns:
      A CcInfo.
    """
    inputs = depset(transitive = [info.linking_context.linker_inputs for info in infos]).to_list()
    linked = [file.dirname for each in inputs for file in each.additional_inputs if is_shared_library(file.basename)]
    of_wheels = [folder.rpartition("-packages/")[2] for folder in linked if "-packages/" in folder]
    folders = depset(sdk.vendor.wheel_folders(sdk) + of_wheels).to_list()

    # A wheel may strip any of the package's folders. The older kind of tag comes before LD_LIBRARY_PATH.
    depth = ("%s/%s" % (ctx.label.package, ctx.label.name)).strip("/").count("/")
    paths = ["$ORIGIN/" + "../" * up + folder for up in range(depth + 1) for folder in folders]
    return linked_with(ctx, ["-Wl,--disable-new-dtags", "-Wl,-rpath," + ":".join(paths)], [])
