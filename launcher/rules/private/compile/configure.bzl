"""Turns the attributes of a rule that compiles into one checked description of its build."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_python//python:defs.bzl", "PyInfo")
load("//launcher/rules/private:vendors.bzl", "LINKED")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:bytecode.bzl", "PACKAGE_ATTRIBUTES")
load(":archs.bzl", "ARCHS_ATTRIBUTES", "archs_for")
load(":compilers.bzl", "choose_compiler")
load(":flags.bzl", "flagged_copts", "options")
load(":headers.bzl", "with_sdk_last")
load(":host.bzl", "cc_tools", "describe_host", "standard_in")
load(":overridden.bzl", "refuse_overridden")
load(":toolkit.bzl", "toolkit_aspect")
load(":torch.bzl", "torch_settings")

visibility("//...")

DEVICE_ENDINGS = [".cu", ".hip"]
HEADER_ENDINGS = [".cuh", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc"]

# Thrust, CUB and HIP's libraries need it, and Bazel 7 asks for C++14.
LEAST_STANDARD = 17

CompiledInfo = provider(
    doc = "How a target compiles, for the targets that depend on it and for editors.",
    fields = {
        "build": "What `configure` returned.",
        "device_sources": "A list of File.",
        "host_sources": "The flags of each of its other sources, by File.",
        "is_rdc": "Whether its device code is linked with that of other targets.",
        "runtime": "As its attribute, or None if it links nothing.",
        "runtimes": "What `runtimes_in` found for it and all that it links.",
    },
)

ATTRIBUTES = ARCHS_ATTRIBUTES | PACKAGE_ATTRIBUTES | {
    "archs": attr.string_list(doc = "The [architectures](kernels.md#choosing-architectures) to compile for."),
    "copts": attr.string_list(
        doc = """Flags for nvcc or clang, such as `--use_fast_math`. A `-std=` here holds for the target's `.cc` files
too. A flag whose work an attribute does, such as `-dlto`, fails the build.""",
    ),
    "cuda_compiler": attr.string(
        doc = """`nvcc` or [`clang`](kernels.md#compiling-cuda-with-clang). The default is that of
`--@gpu_runfiles//:cuda_compiler`.""",
    ),
    "defines": attr.string_list(doc = "As for `cc_library`, but without shell quoting or `$(...)` expansion."),
    "exec_sdk": attr.label(cfg = "exec", aspects = [toolkit_aspect]),
    "exec_wheels": attr.label_list(cfg = "exec", aspects = [packages_aspect]),
    "hdrs": attr.label_list(doc = "As for `cc_library`.", allow_files = True),
    "host_copts": attr.string_list(doc = "Flags for host code, in all of `srcs`."),
    "includes": attr.string_list(doc = "As for `cc_library`."),
    "local_defines": attr.string_list(doc = "Like `defines`, for this target alone."),
    "sdk": attr.label(aspects = [toolkit_aspect]),
    "supported_archs": attr.string_list(
        doc = """The only architectures that its device sources [can be compiled
for](kernels.md#code-for-some-gpus-only).""",
    ),
    "wheels": attr.label_list(
        doc = """Python targets whose headers, libraries and tools the build uses. With no `sdk`, NVIDIA's wheels
among them are the SDK.""",
        providers = [PyInfo],
        aspects = [packages_aspect],
    ),
    "_aarch64": attr.label(default = "@platforms//cpu:aarch64"),
    "_cc_toolchain": attr.label(default = "@rules_cc//cc:current_cc_toolchain"),
    "_check_host_source": attr.label(default = ":check_host_source.sh", allow_single_file = True),
    "_copts": attr.label(default = "//:copts"),
    "_cuda_clang": attr.label(default = ":cuda_clang.sh", allow_single_file = True),
    "_cuda_compiler": attr.label(default = "//:cuda_compiler"),
    "_in_parallel": attr.label(default = ":in_parallel.sh", allow_single_file = True),
    "_script": attr.label(default = ":compile.sh", allow_single_file = True),
}

def _unless_folder(file):
    return None if file.is_directory else file.path

def _require(label, sdk, missing):
    if missing:
        fail("%s: %s can't compile, since it lacks %s. %s" % (label, sdk.label, ", ".join(missing), sdk.remedy))

def _missing_headers(sdk):
    present = {file.path: None for file in sdk.headers.to_list()}

    def is_present(name):
        return any([folder + "/" + name in present for folder in sdk.includes])

    return [name for name in sdk.vendor.facts.device_headers if not is_present(name)]

def _compiler(ctx, label, vendor):
    name = ctx.attr.cuda_compiler.strip().lower() or ctx.attr._cuda_compiler[BuildSettingInfo].value
    if name not in ("clang", "nvcc"):
        fail("%s: cuda_compiler is %r. It takes \"nvcc\" or \"clang\"." % (label, name))
    return choose_compiler(vendor, name)

def _own_context(ctx, cc, headers):
    root = ctx.label.workspace_root or "."
    folders = [paths.normalize(paths.join(root, ctx.label.package, each)) for each in ctx.attr.includes]
    prefixes = {name: getattr(ctx.attr, name, "") for name in ("include_prefix", "strip_include_prefix")}
    prefixes = {name: prefix for name, prefix in prefixes.items() if prefix}
    moved = []
    if prefixes:
        context, _ = cc_common.compile(
            actions = ctx.actions,
            name = ctx.label.name + ".hdrs",
            public_hdrs = ctx.files.hdrs,
            **(cc | prefixes)
        )
        moved = [context]

    def with_generated(folders):
        return [each for folder in folders for each in (folder, paths.normalize(ctx.bin_dir.path + "/" + folder))]

    return cc_common.create_compilation_context(
        defines = depset(ctx.attr.defines),
        headers = depset(ctx.files.hdrs + headers, transitive = [each.headers for each in moved]),
        includes = depset(with_generated(folders), transitive = [each.includes for each in moved]),
        local_defines = depset(ctx.attr.local_defines + getattr(ctx.attr, "module_defines", [])),
        quote_includes = depset(with_generated([root])),
    )

def configure(ctx, label, toolkits, deps, headers = [], has_device_code = True):
    """Describes a target's build, or fails.

    Args:
      ctx: The context of a rule that has ATTRIBUTES.
      label: What to call the target in a message.
      toolkits: What `toolkits_of` has returned.
      deps: CcInfos.
      headers: Its own besides `hdrs`.
      has_device_code: Whether it takes the SDK's compiler.

    Returns:
      The `build` that the other files of this folder take. With no `archs`, it has no device code.
    """
    sdk, tools = toolkits.sdk, toolkits.tools
    _require(label, sdk, [stem + ".so" for stem in LINKED[sdk.vendor.facts.runtime] if stem not in sdk.libraries])
    compiler = _compiler(ctx, label, sdk.vendor)
    programs = tools.programs.get(compiler.name) or compiler.find({})
    archs = archs_for(ctx, label, sdk) if has_device_code else []
    _require(label, sdk, programs.missing + _missing_headers(sdk) if archs else [])

    cc = cc_tools(ctx)
    own = _own_context(ctx, cc, headers)
    context = with_sdk_last(sdk, own, deps)
    torch = torch_settings(ctx, label, sdk, context)
    host = describe_host(ctx, cc, context)
    copts, host_copts = options(ctx, "copts"), options(ctx, "host_copts")
    is_lto = getattr(ctx.attr, "lto", False)
    is_rdc = is_lto or getattr(ctx.attr, "rdc", False)
    refuse_overridden(label, "`copts`", copts, is_rdc)
    refuse_overridden(label, "--@gpu_runfiles//:copts", flagged_copts(ctx), is_rdc)
    copts = torch.copts + flagged_copts(ctx) + copts

    header_list = ctx.actions.declare_file("_objs/%s/headers" % ctx.label.name)
    lines = ctx.actions.args().set_param_file_format("multiline")
    lines.add_all(context.headers, expand_directories = False, map_each = _unless_folder)
    ctx.actions.write(header_list, lines)
    build = struct(
        archs = archs,
        cc = cc,
        compiler = compiler,
        context = context,
        copts = copts,
        header_list = header_list,
        host = host,
        host_copts = host_copts,
        is_debug = ctx.var["COMPILATION_MODE"] == "dbg",
        is_lto = is_lto,
        is_rdc = is_rdc,
        label = label,
        own_context = own,
        programs = programs,
        sdk = sdk,
        standard = standard_in(host_copts + copts) or max(standard_in(host.flags), torch.standard, LEAST_STANDARD),
        tools = tools,
    )
    problem = compiler.problem(build) if archs else None
    return fail("%s: %s" % (label, problem)) if problem else build
