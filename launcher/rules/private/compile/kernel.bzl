"""The rule beneath `gpu_kernel`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load(":configure.bzl", "ATTRIBUTES", "CompiledInfo", "DEVICE_ENDINGS", "configure")
load(":device.bzl", "compile_device_code")
load(":host.bzl", "cc_tools")
load(":target_sdk.bzl", "toolkits_of")
load(":wheels.bzl", "use_wheels")

visibility("//...")

def _check_format(build, format):
    vendor, archs = build.sdk.vendor, build.archs
    if not archs:
        cause = "`supported_archs` has none of the requested architectures, and a kernel can't be left out."
        fail("%s: %s Give it `archs`." % (build.label, cause))
    if format not in vendor.facts.formats:
        formats = ", ".join(vendor.facts.formats)
        fail("%s: %s has no format %s. Choose among %s." % (build.label, vendor.name, format, formats))

    # sm_75 and compute_75 are one architecture, with and without its PTX.
    count = len({arch.rpartition("_")[2]: None for arch in archs})
    is_only_ptx = all([arch.startswith("compute_") for arch in archs])
    if format != "fatbin" and (count > 1 or format == "cubin" and is_only_ptx):
        remedy = "Give `archs` one, or use a fatbin."
        message = "%s: a %s file is for one architecture, such as %s, and it has %s. %s"
        fail(message % (build.label, format, vendor.facts.example_architecture, ", ".join(archs), remedy))

def _kernel(ctx):
    label = title(ctx.label)
    if ctx.file.src.is_directory:
        fail("%s: `src` is a tree artifact. Have its rule declare the one file." % label)
    wheels = use_wheels(ctx, label, cc_tools(ctx), is_extension = True)
    build = configure(ctx, label, toolkits_of(ctx, label), [each[CcInfo] for each in ctx.attr.deps] + [wheels.headers])
    format = ctx.outputs.out.extension
    _check_format(build, format)
    device = compile_device_code(ctx, build, [ctx.file.src], format, ctx.outputs.out)
    return [
        DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out])),
        CompiledInfo(
            build = build,
            device_sources = [ctx.file.src],
            host_sources = {},
            is_rdc = False,
            runtime = None,
            runtimes = {},
        ),
        OutputGroupInfo(_dependency_files = device.dependency_files, device_code = device.device_code),
    ]

gpu_kernel = rule(
    implementation = _kernel,
    attrs = ATTRIBUTES | {
        "deps": attr.label_list(providers = [CcInfo], aspects = [packages_aspect]),
        "out": attr.output(mandatory = True),
        "src": attr.label(allow_single_file = DEVICE_ENDINGS, mandatory = True),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)
