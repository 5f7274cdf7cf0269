"""Turns the attributes of a rule that compiles into one checked description of its build."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:vendors.bzl", "LINKED")
load(":archs.bzl", "archs_origin", "requested_archs")
load(":headers.bzl", "headers_of")
load(":host.bzl", "cc_tools", "describe_host", "standard_in")
load(":overridden.bzl", "refuse_overridden")
load(":toolkit.bzl", "ToolkitInfo", "toolkit_aspect")
load(":words.bzl", "split_words")

visibility("//...")

DEVICE_ENDINGS = [".cu", ".hip"]
HEADER_ENDINGS = [".cuh", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc"]

# Thrust, CUB and HIP's libraries need it, and Bazel 7 asks for C++14.
_LEAST_STANDARD = 17

CompiledInfo = provider(
    doc = "How a target compiles, for the targets that depend on it and for editors.",
    fields = {
        "build": "What `configure` returned.",
        "device_sources": "A list of File.",
        "host_sources": "The flags of each of its other sources, by File.",
        "is_rdc": "Whether its device code is linked with that of other targets.",
        "runtime": "As its attribute, or None if it links nothing.",
    },
)

ATTRIBUTES = {
    "archs": attr.string_list(doc = "The [architectures](kernels.md#choosing-architectures) to compile for."),
    "copts": attr.string_list(doc = "Flags for nvcc or clang, such as `--use_fast_math`. A `-std=` here holds for the target's `.cc` files too. A flag whose work an attribute does, such as `-dlto`, fails the build."),
    "defines": attr.string_list(doc = "As for `cc_library`, but without shell quoting or `$(...)` expansion."),
    "exec_sdk": attr.label(cfg = "exec", aspects = [toolkit_aspect]),
    "hdrs": attr.label_list(doc = "As for `cc_library`.", allow_files = True),
    "host_copts": attr.string_list(doc = "Flags for host code, in all of `srcs`."),
    "includes": attr.string_list(doc = "As for `cc_library`."),
    "local_defines": attr.string_list(doc = "Like `defines`, for this target alone."),
    "sdk": attr.label(aspects = [toolkit_aspect]),
    "_aarch64": attr.label(default = "@platforms//cpu:aarch64"),
    "_archs": attr.label(default = "//:archs"),
    "_cc_toolchain": attr.label(default = "@rules_cc//cc:current_cc_toolchain"),
    "_in_parallel": attr.label(default = ":in_parallel.sh", allow_single_file = True),
    "_script": attr.label(default = ":compile.sh", allow_single_file = True),
}

def toolkits(ctx):
    """Returns the ToolkitInfo of `sdk` for the target platform, and that for the executor."""
    if not ctx.attr.sdk:
        fail("%s: it has no `sdk` in this configuration. Give its select() one, as with --@gpu_runfiles//:vendor=cuda, or skip the target with target_compatible_with." % title(ctx.label))
    return ctx.attr.sdk[ToolkitInfo], ctx.attr.exec_sdk[ToolkitInfo]

def options(ctx, attribute):
    """Returns an attribute's flags, expanded and split as cc_library's are."""
    targets = getattr(ctx.attr, "data", []) + ctx.attr.hdrs
    expanded = [ctx.expand_make_variables(attribute, ctx.expand_location(each, targets), {}) for each in getattr(ctx.attr, attribute)]
    return [word for each in expanded for word in split_words(each, attribute)]

def is_rdc(ctx):
    return getattr(ctx.attr, "rdc", False) or getattr(ctx.attr, "lto", False)

def _unless_folder(file):
    return None if file.is_directory else file.path

def _archs(ctx, label, sdk):
    vendor = sdk.vendor
    given = requested_archs(ctx, label)
    own = [name for name in given if vendor.is_arch(name)]
    own = own or ([] if ctx.attr.archs else [name for name in sdk.gfx if vendor.is_arch(name)])
    if not own and (given or not vendor.has_default_arch):
        fail("%s: %s has no architecture for %s, which %s is. Add one, such as %s." % (label, archs_origin(ctx) if given else "`archs`", vendor.name, sdk.label, vendor.example_arch))
    return own

def _require_complete(label, sdk, tools, has_device_code):
    if not sdk.vendor:
        fail("%s: %s has no CUDA or ROCm library. %s" % (label, sdk.label, sdk.remedy))
    missing = [each + ".so" for each in LINKED[sdk.vendor.facts.runtime] if each not in sdk.libraries]
    if has_device_code:
        present = {file.path: None for file in sdk.headers.to_list()}
        missing += tools.compiler.missing + [name for name in sdk.vendor.headers if not [each for each in sdk.includes if each + "/" + name in present]]
    if missing:
        fail("%s: %s can't compile, since it lacks %s. %s" % (label, sdk.label, ", ".join(missing), sdk.remedy))

def _own_context(ctx, cc, headers, more_defines):
    root = ctx.label.workspace_root or "."
    folders = [paths.normalize(paths.join(root, ctx.label.package, each)) for each in ctx.attr.includes]
    prefixes = {name: getattr(ctx.attr, name) for name in ("include_prefix", "strip_include_prefix") if getattr(ctx.attr, name, "")}
    moved = [cc_common.compile(actions = ctx.actions, name = ctx.label.name + ".hdrs", public_hdrs = ctx.files.hdrs, **(cc | prefixes))[0]] if prefixes else []
    return cc_common.create_compilation_context(
        defines = depset(ctx.attr.defines),
        headers = depset(ctx.files.hdrs + headers, transitive = [each.headers for each in moved]),
        includes = depset([each for folder in folders for each in (folder, paths.normalize(ctx.bin_dir.path + "/" + folder))], transitive = [each.includes for each in moved]),
        local_defines = depset(ctx.attr.local_defines + more_defines),
        quote_includes = depset([root, paths.normalize(ctx.bin_dir.path + "/" + root)]),
    )

def configure(ctx, label, sdk, tools, deps, headers = [], has_device_code = True, framework = None):
    """Describes a target's build, or fails.

    Args:
      ctx: The context of a rule that has ATTRIBUTES.
      label: What to call the target in a message.
      sdk: The ToolkitInfo of the target platform, for headers and libraries.
      tools: That of the executor, for the compiler.
      deps: CcInfos.
      headers: Its own besides `hdrs`.
      has_device_code: Whether it takes the SDK's compiler.
      framework: The `copts`, `defines` and `standard` that it has to share with a framework.

    Returns:
      The `build` that the other files of this folder take.
    """
    _require_complete(label, sdk, tools, has_device_code)
    framework = framework or struct(copts = [], defines = [], standard = 0)
    cc = cc_tools(ctx)
    own = _own_context(ctx, cc, headers, framework.defines)
    infos = [CcInfo(compilation_context = own), headers_of(sdk)] + deps
    merged = cc_common.merge_cc_infos(cc_infos = infos).compilation_context

    # Merging drops what is local.
    context = struct(local_defines = own.local_defines, **{
        name: getattr(merged, name, depset())
        for name in ("defines", "external_includes", "headers", "includes", "quote_includes", "system_includes")
    })
    host, copts, host_copts = describe_host(ctx, cc, context), options(ctx, "copts"), options(ctx, "host_copts")
    refuse_overridden(label, "copts", copts, is_rdc(ctx))
    header_list = ctx.actions.declare_file("_objs/%s/headers" % ctx.label.name)
    ctx.actions.write(header_list, ctx.actions.args().set_param_file_format("multiline").add_all(context.headers, expand_directories = False, map_each = _unless_folder))
    build = struct(
        archs = _archs(ctx, label, sdk) if has_device_code else [],
        cc = cc,
        context = context,
        copts = framework.copts + copts,
        header_list = header_list,
        host = host,
        host_copts = host_copts,
        infos = infos,
        is_debug = ctx.var["COMPILATION_MODE"] == "dbg",
        label = label,
        sdk = sdk,
        standard = standard_in(host_copts + copts) or max(standard_in(host.flags), framework.standard, _LEAST_STANDARD),
        tools = tools,
    )
    problem = sdk.vendor.problem(build) if has_device_code else None
    return fail("%s: %s" % (label, problem)) if problem else build
