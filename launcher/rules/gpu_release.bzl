"""`gpu_release`."""

load("//launcher/rules/release:contents.bzl", "ATTRIBUTES", "contents", "pack")
load("//launcher/rules/release:layers.bzl", "gpu_release_layers")
load(":macros.bzl", "only_on_linux", "refuse", "with_tag")

visibility("//...")

_OUTPUTS = ["app_layer", "sbom", "sdk_layer", "whole"]

def _release(ctx):
    found = contents(ctx)
    pack(ctx, "whole", ctx.outputs.whole, [found.sdk, found.app])
    pack(ctx, "sdk", ctx.outputs.sdk_layer, [found.sdk])
    pack(ctx, "app", ctx.outputs.app_layer, [found.app])
    pack(ctx, "sbom", ctx.outputs.sbom, [found.sdk])
    return [DefaultInfo(files = depset([ctx.outputs.whole, ctx.outputs.sbom]))]

_gpu_release = rule(
    implementation = _release,
    attrs = ATTRIBUTES | {name: attr.output(mandatory = True) for name in _OUTPUTS},
)

def gpu_release(name, binary, **kwargs):
    """Packs a program with its SDK, to run with no Bazel.

    It declares four files, each a target: `NAME.tar`, the same content as the layers
    `NAME.sdk.tar` and `NAME.app.tar`, and the CycloneDX list `NAME.cdx.json`. `NAME` builds the
    first and the last. The target `NAME.layers` is the same content in a tar for each archive.

    Args:
      name: The target's name.
      binary: A `gpu_py_binary` or `gpu_binary`.
      **kwargs: The attributes that all rules have.
    """
    refuse("gpu_release", name, kwargs, _OUTPUTS)
    _gpu_release(
        name = name,
        binary = binary,
        whole = name + ".tar",
        sdk_layer = name + ".sdk.tar",
        app_layer = name + ".app.tar",
        sbom = name + ".cdx.json",
        **only_on_linux(kwargs)
    )
    gpu_release_layers(name = name + ".layers", binary = binary, **only_on_linux(kwargs | {"tags": with_tag(kwargs, "manual")}))
