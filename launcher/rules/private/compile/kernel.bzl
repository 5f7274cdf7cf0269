"""The rule beneath `gpu_kernel`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "title")
load(":configure.bzl", "ATTRIBUTES", "DEVICE_ENDINGS", "configure", "toolkits")
load(":device.bzl", "compile_device_code")

visibility("//...")

def _kernel(ctx):
    sdk, tools = toolkits(ctx)
    build = configure(ctx, title(ctx.label), sdk, tools, [each[CcInfo] for each in ctx.attr.deps])
    device = compile_device_code(ctx, build, [ctx.file.src], "fatbin", ctx.outputs.out)
    return [DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out])), OutputGroupInfo(_dependency_files = device.dependency_files)]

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
