"""Declares the targets of a locked SDK's repositories. Only those repositories may load it."""

load("//launcher/rules/private/compile:sdk_targets.bzl", "sdk_driver", "sdk_headers", "sdk_library", "sdk_static_library", "sdk_tool")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:providers.bzl", "ArchiveInfo", "GpuSdkInfo", "LockedInfo")
load("//launcher/rules/private/packages:sdk.bzl", "sdk_of_srcs")
load(":names.bzl", "link_name")
load(":vendors.bzl", "COMPILERS", "LINKED")

# A generated repository's name can't be listed here.
visibility("public")

_COMMON = {"target_compatible_with": [Label("@platforms//os:linux")], "visibility": ["//visibility:public"]}
_RUNTIMES = [facts["runtime"] for facts in COMPILERS.values()]
_BUILD_ONLY = tuple([prefix for facts in COMPILERS.values() for prefix in facts["build_only"]])

# Ends the name of a group less the compiler that its packages depend on.
_LINKED = ".linked"

locked_archive = rule(
    implementation = lambda ctx: sdk_of_srcs(ctx) + [ArchiveInfo(name = ctx.label.name.rpartition("/")[2], sdk = ctx.attr.sdk, version = ctx.attr.version)],
    attrs = {"sdk": attr.string(), "srcs": attr.label_list(allow_files = True), "version": attr.string()},
)

def _locked_sdk(ctx):
    return sdk_of_srcs(ctx) + [LockedInfo(
        gfx = ctx.attr.gfx,
        runtimes = {each.label.name.removesuffix(_LINKED): each for each in ctx.attr.runtimes},
        types = ctx.attr.types,
    )]

locked_sdk = rule(
    implementation = _locked_sdk,
    attrs = {
        "archives": attr.label_list(doc = "Bazel fetches a target's dependencies all at once, where a repository would ask for one at a time."),
        "gfx": attr.string_list(),
        "runtimes": attr.label_list(aspects = [packages_aspect]),
        "srcs": attr.label_list(),
        "types": attr.string_list(),
    },
    provides = [GpuSdkInfo],
)

def _groups(sdk):
    """Returns each target's packages, by platform."""
    groups = {}
    for condition, platform in sdk["platforms"].items():
        for name, packages in platform["groups"].items():
            groups.setdefault(name, {})[condition] = packages
    for name in [each for each in groups if each in LINKED]:
        linked = {condition: [each for each in packages if not each.startswith(_BUILD_ONLY)] for condition, packages in groups[name].items()}
        if linked != groups[name]:
            groups[name + _LINKED] = linked
    return groups

def _linked(name, groups):
    return "//:" + (name + _LINKED if name + _LINKED in groups else name)

def sdk_targets(name, sdk):
    """Declares `@SDK` and its groups.

    Args:
      name: The SDK's name.
      sdk: What third_party/fetch/sdks.bzl says of it.
    """
    groups = _groups(sdk)
    for group, by_platform in groups.items():
        def for_each(value, by_platform = by_platform, group = group):
            return select(
                {condition: value(sdk["platforms"][condition], packages) for condition, packages in by_platform.items()},
                no_match_error = "gpu.lock.json has no %s for the target platform. Add that to `platforms` in gpu.yaml, and lock again. A cross build that compiles device code needs the executor's platform there too." % group,
            )

        runtimes = [] if group.removesuffix(_LINKED) in _RUNTIMES else _RUNTIMES
        locked_sdk(
            name = group,
            srcs = for_each(lambda platform, packages: ["@%s//:.packages/%s" % (platform["directory"], each) for each in packages]),
            archives = for_each(lambda platform, _: platform["archives"]),
            gfx = sdk["gfx"],
            runtimes = for_each(lambda platform, _, runtimes = runtimes: [_linked(each, groups) for each in runtimes if each in platform["groups"]]),
            types = for_each(lambda platform, _: platform["types"]),
            **(_COMMON | ({"visibility": ["//:__subpackages__"]} if group.endswith(_LINKED) else {}))
        )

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
        sdk_library(name = group, sdk = "//:" + name, group = _linked(group, groups), libraries = [link_name(stem + ".so") for stem in LINKED[group]], **_COMMON)
    depends = {
        archive: [each for each in needed if not each.startswith(_BUILD_ONLY)]
        for platform in sdk["platforms"].values()
        for archive, needed in platform["depends"].items()
    }

    # NVTX's library has another name in each release.
    targets = {each: each for each in libraries} | {"nvtx": each for each in ("nvtoolsext", "nvtx3interop") if each in libraries}
    for target, library in targets.items():
        if target.endswith("_static"):
            sdk_static_library(name = target, sdk = "//:" + name, **_COMMON)
        elif target not in ("driver", "headers") and not (target in groups and target in LINKED):
            sdk_library(name = target, sdk = "//:" + name, depends = depends, libraries = [library], **_COMMON)
    if COMPILERS["CUDA"]["runtime"] in groups:
        sdk_driver(name = "driver", sdk = "//:" + name, **_COMMON)

def tool_targets(name):
    """Declares `@SDK//tools`. Which of them an SDK has is known only once it is fetched."""
    for tool in [each for facts in COMPILERS.values() for each in facts["tools"]]:
        sdk_tool(name = tool, sdk = "//:" + name, tags = ["manual"], **_COMMON)
