"""Declares the targets of a locked SDK's repositories. Only those repositories may load it."""

load(
    "//launcher/rules/private/compile:sdk_targets.bzl",
    "sdk_driver",
    "sdk_headers",
    "sdk_library",
    "sdk_static_library",
)
load("//launcher/rules/private/compile:sdk_tool.bzl", "sdk_tool")
load("//launcher/rules/private/packages:providers.bzl", "ArchiveInfo", "GpuSdkInfo", "LockedInfo")
load("//launcher/rules/private/packages:sdk.bzl", "sdk_of_srcs")
load(":names.bzl", "link_name")
load(":vendors.bzl", "COMPILERS", "LINKED", "LINK_STUBS")

# A generated repository's name can't be listed here.
visibility("public")

_COMMON = {"target_compatible_with": [Label("@platforms//os:linux")], "visibility": ["//visibility:public"]}
_RUNTIMES = [facts["runtime"] for facts in COMPILERS.values()]
_BUILD_ONLY = tuple([prefix for facts in COMPILERS.values() for prefix in facts["build_only"]])

# Ends the name of a group less the compiler that its packages depend on.
_LINKED = ".linked"

_NO_PLATFORM = (
    "gpu.lock.json has no %s for the target platform. Add that to `platforms` in gpu.yaml, and lock again." +
    " A cross build that compiles device code needs the executor's platform there too."
)

def _locked_archive(ctx):
    name = ctx.label.name.rpartition("/")[2]
    return sdk_of_srcs(ctx) + [ArchiveInfo(name = name, sdk = ctx.attr.sdk, version = ctx.attr.version)]

locked_archive = rule(
    implementation = _locked_archive,
    attrs = {"sdk": attr.string(), "srcs": attr.label_list(allow_files = True), "version": attr.string()},
)

def _locked_sdk(ctx):
    return sdk_of_srcs(ctx) + [LockedInfo(
        gfx = ctx.attr.gfx,
        runtimes = ctx.attr.runtimes,
        types = ctx.attr.types,
    )]

locked_sdk = rule(
    implementation = _locked_sdk,
    attrs = {
        "archives": attr.label_list(
            doc = "Bazel fetches a target's dependencies all at once, where a repository would ask for one at a time.",
        ),
        "gfx": attr.string_list(),
        "runtimes": attr.string_list_dict(),
        "srcs": attr.label_list(),
        "types": attr.string_list(),
    },
    provides = [GpuSdkInfo],
)

def _for_running(packages):
    return [each for each in packages if not each.startswith(_BUILD_ONLY)]

def _groups(sdk):
    """Returns each target's packages, by platform."""
    groups = {}
    for condition, platform in sdk["platforms"].items():
        for name, packages in platform["groups"].items():
            groups.setdefault(name, {})[condition] = packages
    for name in [each for each in groups if each in LINKED]:
        linked = {condition: _for_running(packages) for condition, packages in groups[name].items()}
        if linked != groups[name]:
            groups[name + _LINKED] = linked
    return groups

def _linked(name, groups):
    return "//:" + (name + _LINKED if name + _LINKED in groups else name)

def _depends(sdk):
    depends = {}
    for platform in sdk["platforms"].values():
        depends.update(platform["depends"])
    return depends

def sdk_targets(name, sdk):
    """Declares `@SDK` and its groups.

    Args:
      name: The SDK's name.
      sdk: What third_party/fetch/sdks.bzl says of it.
    """
    groups = _groups(sdk)
    for group, by_platform in groups.items():
        values = {"archives": {}, "runtimes": {}, "srcs": {}, "types": {}}
        for condition, packages in by_platform.items():
            platform = sdk["platforms"][condition]
            values["archives"][condition] = platform["archives"]
            runtimes = [each for each in _RUNTIMES if each in platform["groups"]]
            values["runtimes"][condition] = {each: _for_running(platform["groups"][each]) for each in runtimes}
            values["srcs"][condition] = ["@%s//:.packages/%s" % (platform["directory"], each) for each in packages]
            values["types"][condition] = platform["types"]
        no_match = _NO_PLATFORM % group
        selected = {attribute: select(each, no_match_error = no_match) for attribute, each in values.items()}
        visibility = {"visibility": ["//:__subpackages__"]} if group.endswith(_LINKED) else {}
        locked_sdk(name = group, gfx = sdk["gfx"], **(selected | _COMMON | visibility))

def cc_targets(name, sdk, libraries):
    """Declares `@SDK//cc`.

    Args:
      name: The SDK's name.
      sdk: As for `sdk_targets`.
      libraries: The `link_name` of each library that it has, on one of its platforms.
    """
    groups = _groups(sdk)
    sdk_headers(name = "headers", sdk = "//:" + name, **_COMMON)
    for group in [each for each in groups if each in LINKED]:
        linked = [link_name(stem + ".so") for stem in LINKED[group]]
        sdk_library(name = group, sdk = "//:" + name, group = _linked(group, groups), libraries = linked, **_COMMON)
    depends = {archive: _for_running(needed) for archive, needed in _depends(sdk).items()}
    targets = {each: each for each in libraries}
    for facts in COMPILERS.values():
        for alias, choices in facts["target_aliases"].items():
            targets |= {alias: each for each in choices if each in libraries}

    # The target of a library that the SDK lacks says which package to add.
    lacking = {each: link_name(stems[0] + ".so") for each, stems in LINKED.items() if each not in targets}
    for target, library in (targets | lacking).items():
        if target.endswith("_static"):
            sdk_static_library(name = target, sdk = "//:" + name, **_COMMON)
        elif not native.existing_rule(target) and target not in LINK_STUBS:
            tags = ["manual"] if target in lacking else []
            sdk_library(
                name = target,
                sdk = "//:" + name,
                depends = depends,
                libraries = [library],
                tags = tags,
                **_COMMON
            )
    for target, stub in LINK_STUBS.items():
        if COMPILERS[stub["vendor"]]["runtime"] in groups:
            sdk_driver(name = target, sdk = "//:" + name, tags = ["manual"], **_COMMON)

def tool_targets(name, sdk, programs):
    """Declares `@SDK//tools`.

    Args:
      name: The SDK's name.
      sdk: As for `sdk_targets`.
      programs: Those in its `bin`. The compiler's may lie elsewhere, and say so if they are lacking.
    """
    depends = _depends(sdk)
    for tool in depset(programs + [each for facts in COMPILERS.values() for each in facts["tools"]]).to_list():
        sdk_tool(name = tool, sdk = "//:" + name, depends = depends, tags = ["manual"], **_COMMON)
