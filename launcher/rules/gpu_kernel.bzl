"""`gpu_kernel`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/compile:configure.bzl", "ATTRIBUTES", "DEVICE_ENDINGS", "configure", "toolkits")
load("//launcher/rules/compile:device.bzl", "compile_device_code")
load(":files.bzl", "title")
load(":macros.bzl", "refuse", "with_sdk")

visibility("//...")

def _kernel(ctx):
    sdk, tools = toolkits(ctx)
    build = configure(ctx, title(ctx.label), sdk, tools, [each[CcInfo] for each in ctx.attr.deps])
    device = compile_device_code(ctx, build, [ctx.file.src], "fatbin", ctx.outputs.out)
    return [DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out])), OutputGroupInfo(_dependency_files = device.dependency_files)]

_gpu_kernel = rule(
    implementation = _kernel,
    attrs = ATTRIBUTES | {
        "deps": attr.label_list(providers = [CcInfo]),
        "out": attr.output(mandatory = True),
        "src": attr.label(allow_single_file = DEVICE_ENDINGS, mandatory = True),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)

def gpu_kernel(name, src, sdk = None, **kwargs):
    """Compiles device code alone to `NAME.fatbin`, a CUDA fat binary or a HIP offload bundle.

    Args:
      name: The target's name.
      src: A `.cu` or `.hip` file.
      sdk: As for `gpu_cc_library`.
      **kwargs: `archs`, `hdrs`, `deps` for their headers, `copts`, `host_copts`, `defines`,
        `local_defines`, `includes`, and the attributes that all rules have.
    """
    refuse("gpu_kernel", name, kwargs, ["exec_sdk", "out", "wheels"])
    _gpu_kernel(src = src, out = name + ".fatbin", **with_sdk(name, sdk, kwargs))
