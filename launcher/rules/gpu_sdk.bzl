"""`gpu_sdk`."""

load("//launcher/rules/private/packages:providers.bzl", "GpuSdkInfo")
load("//launcher/rules/private/packages:sdk.bzl", "sdk_of_srcs")

visibility("//...")

gpu_sdk = rule(
    doc = "Makes a folder of files an SDK, which works in `sdks` and in any library's `data`.",
    implementation = sdk_of_srcs,
    attrs = {"srcs": attr.label_list(doc = "Its files, or a folder that a rule makes.", allow_files = True)},
    provides = [GpuSdkInfo],
)
