"""Finds the SDK of a target that compiles: its `sdk`, or NVIDIA's wheels among its `wheels`."""

load("//launcher/rules/private/packages:aspect.bzl", "packages_of_sdk")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load("//launcher/rules/private/packages:merge.bzl", "merged_root")
load("//launcher/rules/private/packages:providers.bzl", "LockedInfo")
load(":toolkit.bzl", "ToolkitInfo", "describe")
load(":vendor.bzl", "runtime_stem")
load(":wheels.bzl", "wheels_of")

visibility("//...")

def _named(ctx):
    target = ctx.attr.sdk
    sdk = target[ToolkitInfo]

    # Of a locked SDK a program carries the runtime's group. Any other has no groups.
    groups = target[LockedInfo].runtimes if LockedInfo in target and sdk.vendor else {}
    names = groups.get(sdk.vendor.facts.runtime) if groups else None
    runtime = [each for each in packages_of_sdk(ctx, target) if names == None or each.name in names]
    return struct(runtime = runtime, sdk = sdk, tools = ctx.attr.exec_sdk[ToolkitInfo])

def _describe(ctx, files, wheels):
    return describe(ctx, "`wheels`", files, wheels, ["whl"], where = "to the requirements and to `wheels`")

def _in_wheels(ctx, label):
    roots = [merge for merge in collect(ctx, ctx.attr.wheels, []).merges if merge.kind == "root"]
    if not roots:
        remedy = "Give it sdk = \"@cuda\", or add nvidia-cuda-nvcc to `wheels`."
        fail("%s: it has no `sdk`, and `wheels` has none of NVIDIA's. %s" % (label, remedy))
    (root,) = roots

    # Headers include each other by relative paths, so they are taken from the merged root. Libraries are
    # the wheels' own, so that the targets of different Bazel packages link the same files.
    own_files = merged_root(root.members)
    libraries = {place: file for place, file in own_files.items() if place.startswith(("lib/", "lib64/"))}
    sdk = _describe(ctx, root.links | libraries, wheels_of(ctx.attr.wheels))
    executors = wheels_of(ctx.attr.exec_wheels)
    tools = _describe(None, merged_root([each for each in executors if each.layout.is_for_root]), executors)
    library = sdk.libraries.get(runtime_stem(sdk.vendor)) if sdk.vendor else None
    runtime = [each for each in root.members if library in each.scanned.to_list()]
    return struct(runtime = runtime, sdk = sdk, tools = tools)

def toolkits_of(ctx, label):
    """Finds a target's SDK, or fails.

    Args:
      ctx: The context of a rule that has configure.bzl's ATTRIBUTES.
      label: What to call the target in a message.

    Returns:
      The ToolkitInfo of the target platform as `sdk`, for headers and libraries; that of the executor
      as `tools`, for the compiler; and the packages that have the `runtime`.
    """
    if not ctx.attr.sdk and not ctx.attr.wheels:
        remedy = "Give its select() one, as with --@gpu_runfiles//:vendor=cuda,"
        remedy += " or skip the target with target_compatible_with."
        fail("%s: it has no `sdk` in this configuration. %s" % (label, remedy))
    found = _named(ctx) if ctx.attr.sdk else _in_wheels(ctx, label)
    if not found.sdk.vendor:
        fail("%s: %s has no CUDA or ROCm library. %s" % (label, found.sdk.label, found.sdk.remedy))
    return found
