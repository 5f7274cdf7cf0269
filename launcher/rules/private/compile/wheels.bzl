"""Takes headers, libraries and a compiler from wheels."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "runfile_name")
load("//launcher/rules/private:names.bzl", "is_in_vendor_folder")
load("//launcher/rules/private:vendors.bzl", "LINKED")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load("//launcher/rules/private/packages:merge.bzl", "merged_root")
load("//launcher/rules/private/packages:package.bzl", "by_path")
load("//launcher/rules/private/packages:providers.bzl", "PackagesInfo")
load(":linking.bzl", "linked_with")
load(":toolkit.bzl", "describe")
load(":torch.bzl", "TORCH")
load(":versions.bzl", "major_of")

visibility("//...")

# The last two are NumPy's.
_INCLUDES = ("include/", "_core/include/", "core/include/")

def _wheels_of(targets):
    return [each for each in depset(transitive = [target[PackagesInfo].own for target in targets]).to_list() if each.kind == "wheel"]

def describe_wheels(ctx):
    """Finds what `wheels` has for a build, apart from a vendor's SDK.

    Args:
      ctx: The context of a rule that has `wheels`.

    Returns:
      Their `headers`, the `includes` to search, the `libraries` to link, each one's version in
      `versions`, and the `cuda_majors` of the CUDA runtimes among them.
    """
    wheels = _wheels_of(ctx.attr.wheels)
    headers, includes, libraries, majors = [], {}, [], {}
    for path, file in [item for wheel in wheels for item in by_path(wheel).items()]:
        top, _, rest = path.partition("/")
        if rest.startswith(_INCLUDES) and not is_in_vendor_folder(path):
            headers.append(file)
            folder = file.path.removesuffix(rest) + rest.partition("include/")[0] + "include"
            includes |= {each: None for each in [folder] + ([folder + TORCH.more_headers] if top == TORCH.name else [])}
        elif file.basename.startswith("libcudart.so.") and is_in_vendor_folder(path):
            majors[major_of(file)] = None
        elif rest.startswith("lib/lib") and rest.endswith(".so") and not is_in_vendor_folder(path) and (top != TORCH.name or file.basename in TORCH.libraries):
            libraries.append(file)
    return struct(cuda_majors = majors.keys(), headers = headers, includes = includes.keys(), libraries = libraries, versions = {each.name: each.version for each in wheels})

def _describe(ctx, files, wheels):
    return describe(ctx, "`wheels`", files, wheels, ["whl"], where = "to the requirements and to `wheels`")

def sdk_in_wheels(ctx):
    """Makes one SDK of NVIDIA's wheels.

    Args:
      ctx: The context of a rule that has `wheels`.

    Returns:
      The target's ToolkitInfo, the executor's, and the packages that have the runtime.
    """
    roots = [merge for merge in collect(ctx, ctx.attr.wheels, []).merges if merge.kind == "root"]
    if not roots:
        return None, None, []
    (root,) = roots

    # Headers include each other by relative paths, so they are taken from the merged root.
    sdk = _describe(ctx, root.links, _wheels_of(ctx.attr.wheels))
    executors = _wheels_of(ctx.attr.exec_wheels)
    tools = _describe(None, merged_root([each for each in executors if each.layout.is_for_root]), executors)
    runtime = sdk.libraries.get(LINKED["cudart"][0])
    return sdk, tools, [each for each in root.members if runtime and [file for file in each.scanned.to_list() if file.basename == runtime.basename]]

def _as_needed(libraries):
    flags = ["-L" + folder for folder in {file.dirname: None for file in libraries}]
    flags += ["-Wl,-rpath-link," + flag[len("-L"):] for flag in flags]
    return flags + ["-Wl,--push-state,--as-needed"] + ["-l:" + file.basename for file in libraries] + ["-Wl,--pop-state"]

def link_sdk_in_wheels(ctx, sdk):
    """Returns a CcInfo that links whichever of the SDK's libraries the code uses, and ships none."""
    stems = [stem for name in [sdk.vendor.facts.runtime] + sdk.vendor.facts.libraries for stem in LINKED[name]]
    libraries = [sdk.libraries[stem] for stem in depset(stems).to_list() if stem in sdk.libraries]
    return linked_with(ctx, _as_needed(libraries), [file for path, file in sdk.files.items() if path.startswith(("lib/", "lib64/"))])

def use_wheels(ctx, wheels):
    """Returns the CcInfos of the other wheels' headers and libraries.

    Args:
      ctx: The context of a rule that has `wheels`.
      wheels: What `describe_wheels` returned.

    Returns:
      A list of them.
    """
    context = cc_common.create_compilation_context(headers = depset(wheels.headers), system_includes = depset(wheels.includes))
    libraries = wheels.libraries

    # So that the extension can be imported before the framework is.
    up = "../" * len([name for name in ("%s/%s" % (ctx.label.package, ctx.label.name)).split("/") if name])
    folders = {runfile_name(file).rpartition("/")[0]: None for file in libraries}
    flags = ["-Wl,-rpath,$ORIGIN/" + up + folder for folder in folders] + _as_needed(libraries)
    return [CcInfo(compilation_context = context), linked_with(ctx, flags, libraries)]

def find_installed_wheels(ctx, sdk, wheels):
    """Lets an extension in a wheel find the libraries of the wheels that are installed beside it.

    Args:
      ctx: The context of a rule that has `wheels`.
      sdk: Its ToolkitInfo.
      wheels: What `describe_wheels` returned.

    Returns:
      A CcInfo.
    """
    folders = sdk.vendor.wheel_folders(sdk) + depset([file.dirname.rpartition("-packages/")[2] for file in wheels.libraries]).to_list()

    # A wheel may strip any of the package's folders. The older kind of tag comes before LD_LIBRARY_PATH.
    depth = ("%s/%s" % (ctx.label.package, ctx.label.name)).strip("/").count("/")
    paths = ["$ORIGIN/" + "../" * up + folder for up in range(depth + 1) for folder in folders]
    return linked_with(ctx, ["-Wl,--disable-new-dtags", "-Wl,-rpath," + ":".join(paths)], [])
