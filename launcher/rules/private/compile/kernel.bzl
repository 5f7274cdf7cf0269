"""The rule beneath `gpu_kernel`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "title")
load(":configure.bzl", "ATTRIBUTES", "CompiledInfo", "DEVICE_ENDINGS", "configure", "toolkits")
load(":device.bzl", "compile_device_code")

visibility("//...")

def _kernel(ctx):
    if ctx.file.src.is_directory:
        fail("%s: `src` is a tree artifact. Have its rule declare the one file." % title(ctx.label))
    sdk, tools = toolkits(ctx)
    build = configure(ctx, title(ctx.label), sdk, tools, [each[CcInfo] for each in ctx.attr.deps])
    format, vendor = ctx.outputs.out.extension, sdk.vendor
    if format not in vendor.formats:
        fail("%s: %s has no format %s. Choose among %s." % (build.label, vendor.name, format, ", ".join(vendor.formats)))
    if format != "fatbin" and (len(build.archs) > 1 or format == "cubin" and build.archs and build.archs[0].startswith("compute_")):
        fail("%s: a %s file is for one architecture, such as %s, and it has %s. Give `archs` one, or use a fatbin." % (build.label, format, vendor.example_arch, ", ".join(build.archs)))
    device = compile_device_code(ctx, build, [ctx.file.src], format, ctx.outputs.out)
    return [
        DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out])),
        CompiledInfo(build = build, device_sources = [ctx.file.src], host_sources = {}, is_rdc = False, runtime = None),
        OutputGroupInfo(_dependency_files = device.dependency_files),
    ]

gpu_kernel = rule(
    implementation = _kernel,
    attrs = ATTRIBUTES | {
        "deps": attr.label_list(providers = [CcInfo]),
        "out": attr.output(mandatory = True),
        "src": attr.label(allow_single_file = DEVICE_ENDINGS, mandatory = True),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)
