"""The rule beneath `gpu_release`."""

load(":contents.bzl", "ATTRIBUTES", "contents")
load(":pack.bzl", "pack")

visibility("//...")

OUTPUTS = ["app_layer", "sbom", "sdk_layer", "whole"]

def _release(ctx):
    found = contents(ctx)
    pack(ctx, "whole", ctx.outputs.whole, [found.sdk, found.app])
    pack(ctx, "sdk", ctx.outputs.sdk_layer, [found.sdk])
    pack(ctx, "app", ctx.outputs.app_layer, [found.app])
    pack(ctx, "sbom", ctx.outputs.sbom, [found.sdk])
    return [DefaultInfo(files = depset([ctx.outputs.whole, ctx.outputs.sbom]))]

gpu_release = rule(
    implementation = _release,
    attrs = ATTRIBUTES | {name: attr.output(mandatory = True) for name in OUTPUTS},
)
