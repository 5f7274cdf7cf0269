"""The rules of the targets in `@SDK//cc` and `@SDK//tools`."""

load("@bazel_skylib//lib:shell.bzl", "shell")
load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private:tool.bzl", "TOOL", "run_tool")
load("//launcher/rules/private:vendors.bzl", "LINKED")
load("//launcher/rules/private/packages:aspect.bzl", "collect", "packages_aspect")
load("//launcher/rules/private/packages:providers.bzl", "GpuSdkInfo")
load(":host.bzl", "cc_tools")
load(":linking.bzl", "headers_of", "link_libraries", "linked_with")
load(":toolkit.bzl", "ToolkitInfo", "toolkit_aspect")

visibility("//...")

_SDK = {"sdk": attr.label(mandatory = True, aspects = [toolkit_aspect])}
_CC = dict(fragments = ["cpp"], provides = [CcInfo], toolchains = use_cc_toolchain())
_CC_ATTRIBUTES = _SDK | TOOL | {"_cc_toolchain": attr.label(default = "@rules_cc//cc:current_cc_toolchain")}

_DRIVER = "libcuda.so.1"
_DRIVER_HEADERS = ("cuda.h", "cudaEGL.h", "cudaGL.h", "cudaProfiler.h", "cudaVDPAU.h")

def _headers(ctx):
    """CUDA 13's runtime includes headers of another package, which running doesn't need."""
    sdk = ctx.attr.sdk[ToolkitInfo]
    if "include/cuda_runtime.h" not in sdk.files or "include/crt/host_config.h" in sdk.files:
        return headers_of(sdk)
    notes = [ctx.actions.declare_file("%s.missing/crt/%s.h" % (ctx.label.name, name)) for name in ("host_config", "host_defines")]
    for note in notes:
        ctx.actions.write(note, '#error "%s lacks these headers. Add nvidia-cuda-crt, or cuda_crt, to gpu.yaml and lock again."\n' % sdk.label)
    context = cc_common.create_compilation_context(headers = depset(notes), includes = depset([notes[0].dirname.removesuffix("/crt")]))
    return cc_common.merge_cc_infos(cc_infos = [headers_of(sdk), CcInfo(compilation_context = context)])

sdk_headers = rule(implementation = lambda ctx: [_headers(ctx)], attrs = _SDK, provides = [CcInfo])

def _library(ctx):
    sdk, carried = ctx.attr.sdk[ToolkitInfo], ctx.attr.group[GpuSdkInfo].files
    stems = LINKED[ctx.label.name]
    if stems[0] not in sdk.libraries:
        fail("%s: %s has no %s.so. Add its package to gpu.yaml, and lock again." % (title(ctx.label), sdk.label, stems[0]))
    linked = link_libraries(ctx, cc_tools(ctx), [sdk.libraries[stem] for stem in stems if stem in sdk.libraries], carried.to_list())
    return [
        DefaultInfo(runfiles = ctx.runfiles(transitive_files = carried)),
        cc_common.merge_cc_infos(cc_infos = [_headers(ctx), linked]),
        collect(ctx, [ctx.attr.group], []),
    ]

sdk_library = rule(implementation = _library, attrs = _CC_ATTRIBUTES | {"group": attr.label(aspects = [packages_aspect])}, **_CC)

def _driver(ctx):
    """Wheels have no link stub, so one is made from the headers."""
    sdk, tools = ctx.attr.sdk[ToolkitInfo], cc_tools(ctx)
    headers = [sdk.files["include/" + name] for name in _DRIVER_HEADERS if "include/" + name in sdk.files]
    if not headers:
        fail("%s: %s has no cuda.h. Add the CUDA runtime's package to gpu.yaml, and lock again." % (title(ctx.label), sdk.label))
    source = ctx.actions.declare_file("driver_stub.c")
    run_tool(ctx, ["stub", source] + headers, inputs = headers, outputs = [source], mnemonic = "GpuDriverStub")
    _, objects = cc_common.compile(actions = ctx.actions, name = "driver_stub", srcs = [source], user_compile_flags = ["-w", "-fvisibility=default"], **tools)
    stub = cc_common.link(
        actions = ctx.actions,
        name = "driver_stub",
        compilation_outputs = objects,
        output_type = "dynamic_library",
        user_link_flags = ["-Wl,-soname," + _DRIVER],
        **tools
    ).library_to_link

    # As a flag and not as a library, it stays out of the runfiles.
    file = stub.resolved_symlink_dynamic_library or stub.dynamic_library
    return [cc_common.merge_cc_infos(cc_infos = [_headers(ctx), linked_with(ctx, [file.path], [file])])]

sdk_driver = rule(implementation = _driver, attrs = _CC_ATTRIBUTES, **_CC)

def _tool(ctx):
    sdk = ctx.attr.sdk[ToolkitInfo]
    compiler, name = sdk.compiler, ctx.label.name
    if name not in compiler.by_name:
        fail("%s: %s has no %s. Add the package that has it to gpu.yaml, and lock again." % (title(ctx.label), sdk.label, name))

    # They call each other, as cuobjdump does nvdisasm.
    programs = [compiler.by_name[each] for each in sdk.vendor.facts.tools if each in compiler.by_name]
    is_compiler = name in ("clang", "clang++", "nvcc")
    files = depset(programs, transitive = [compiler.files, compiler.link_files] + ([sdk.headers] if is_compiler else []))
    folders = {file.dirname: runfile_name(file).rpartition("/")[0] for file in files.to_list()}
    script = ctx.actions.declare_file(name)
    ctx.actions.expand_template(
        template = ctx.file._template,
        output = script,
        is_executable = True,
        substitutions = {
            "%library_folders%": " ".join([shell.quote(folders[each]) for each in compiler.library_folders]),
            "%program_folders%": shell.quote(folders[compiler.by_name[name].dirname]),
            "%tool%": shell.quote(runfile_name(compiler.by_name[name])),
        },
    )
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(transitive_files = files))]

sdk_tool = rule(
    implementation = _tool,
    attrs = _SDK | {"_template": attr.label(default = ":tool.sh.tpl", allow_single_file = True)},
    executable = True,
)
