"""Takes headers, libraries and a compiler from wheels."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules:collect.bzl", "collect")
load("//launcher/rules:files.bzl", "runfile_name")
load("//launcher/rules:names.bzl", "is_in_vendor_folder")
load("//launcher/rules:providers.bzl", "ScansInfo")
load("//launcher/rules:vendors.bzl", "LINKED")
load("//launcher/rules:wheel_root.bzl", "places")
load(":linking.bzl", "linked_with")
load(":toolkit.bzl", "describe")
load(":torch.bzl", "TORCH")
load(":versions.bzl", "major_of")

visibility("//...")

WheelsInfo = provider(
    doc = "What a Python target and its dependencies have for a build, apart from a vendor's SDK.",
    fields = {
        "cuda_majors": "Those of the CUDA runtimes among them.",
        "headers": "depset of File.",
        "includes": "The folders to search for them.",
        "libraries": "The Files to link.",
        "versions": "Each wheel's version.",
    },
)

_SITE = "/site-packages/"

# The last two are NumPy's.
_INCLUDES = ("include/", "_core/include/", "core/include/")

def _wheels_aspect(target, _ctx):
    headers, includes, libraries, versions, majors = [], {}, [], {}, {}
    for file in target[DefaultInfo].default_runfiles.files.to_list():
        site, _, path = file.path.rpartition(_SITE)
        top, _, rest = path.partition("/")
        if not site or ".venv/" in site:
            continue
        if top.endswith(".dist-info"):
            name, _, version = top.removesuffix(".dist-info").partition("-")
            versions[name.lower().replace("_", "-")] = version
        elif is_in_vendor_folder(path):
            if file.basename.startswith("libcudart.so."):
                majors[major_of(file)] = None
        elif rest.startswith(_INCLUDES):
            headers.append(file)
            folder = site + _SITE + top + "/" + rest.partition("include/")[0] + "include"
            includes |= {each: None for each in [folder] + ([folder + TORCH.more_headers] if top == TORCH.name else [])}
        elif rest.startswith("lib/lib") and rest.endswith(".so") and (top != TORCH.name or file.basename in TORCH.libraries):
            libraries.append(file)
    return [WheelsInfo(cuda_majors = majors.keys(), headers = depset(headers), includes = includes.keys(), libraries = libraries, versions = versions)]

wheels_aspect = aspect(implementation = _wheels_aspect)

def _versions(wheels):
    return {name: version for wheel in wheels for name, version in wheel[WheelsInfo].versions.items()}

def _describe(files, wheels):
    return describe("`wheels`", files, _versions(wheels), ["whl"], where = "to the requirements and to `wheels`")

def sdk_in_wheels(ctx):
    """Makes one SDK of NVIDIA's wheels.

    Args:
      ctx: The context of a rule that has `wheels`.

    Returns:
      The target's ToolkitInfo, the executor's, and the scans of the runtime's wheel.
    """
    roots = [join for join in collect(ctx, ctx.attr.wheels, []).joins if join.kind == "root"]
    if not roots:
        return None, None, []
    (root,) = roots

    # Headers include each other by relative paths, so they are taken from the joined root.
    sdk = _describe({name.partition("/")[2]: file for name, file in root.links.items()}, ctx.attr.wheels)
    scans = depset(transitive = [wheel[ScansInfo].own for wheel in ctx.attr.exec_wheels]).to_list()
    by_name = {runfile_name(file): file for scan in scans if not scan.sdk and scan.is_for_root for file in scan.files.to_list()}
    tools = _describe({place: by_name[name] for place, name in places(by_name).items()}, ctx.attr.exec_wheels)
    runtime = sdk.libraries.get(LINKED["cudart"][0])
    return sdk, tools, [scan for scan in root.scans if runtime and [file for file in scan.files.to_list() if file.basename == runtime.basename]]

def _as_needed(libraries):
    flags = ["-L" + folder for folder in {file.dirname: None for file in libraries}]
    flags += ["-Wl,-rpath-link," + flag[len("-L"):] for flag in flags]
    return flags + ["-Wl,--push-state,--as-needed"] + ["-l:" + file.basename for file in libraries] + ["-Wl,--pop-state"]

def link_sdk_in_wheels(ctx, sdk):
    """Returns a CcInfo that links whichever of the SDK's libraries the code uses, and ships none."""
    stems = [stem for name in [sdk.vendor.facts.runtime] + sdk.vendor.facts.libraries for stem in LINKED[name]]
    libraries = [sdk.libraries[stem] for stem in depset(stems).to_list() if stem in sdk.libraries]
    return linked_with(ctx, _as_needed(libraries), [file for path, file in sdk.files.items() if path.startswith("lib64/")])

def use_wheels(ctx):
    """Returns the CcInfos of the other wheels' headers and libraries.

    Args:
      ctx: The context of a rule that has `wheels`.

    Returns:
      A list of them.
    """
    infos = [wheel[WheelsInfo] for wheel in ctx.attr.wheels]
    context = cc_common.create_compilation_context(
        headers = depset(transitive = [info.headers for info in infos]),
        system_includes = depset([folder for info in infos for folder in info.includes]),
    )
    libraries = depset([file for info in infos for file in info.libraries]).to_list()

    # So that the extension can be imported before the framework is.
    up = "../" * len([name for name in ("%s/%s" % (ctx.label.package, ctx.label.name)).split("/") if name])
    folders = {runfile_name(file).rpartition("/")[0]: None for file in libraries}
    flags = ["-Wl,-rpath,$ORIGIN/" + up + folder for folder in folders] + _as_needed(libraries)
    return [CcInfo(compilation_context = context), linked_with(ctx, flags, libraries)]
