"""`gpu_release`."""

load("//launcher/rules/private:macros.bzl", "only_on_linux", "refuse", "with_tags")
load("//launcher/rules/private/release:layers.bzl", "gpu_release_layers")
load("//launcher/rules/private/release:tars.bzl", "OUTPUTS", _gpu_release = "gpu_release")

visibility("//...")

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
    refuse("gpu_release", name, kwargs, OUTPUTS)
    _gpu_release(
        name = name,
        binary = binary,
        whole = name + ".tar",
        sdk_layer = name + ".sdk.tar",
        app_layer = name + ".app.tar",
        sbom = name + ".cdx.json",
        **only_on_linux(kwargs)
    )
    gpu_release_layers(name = name + ".layers", binary = binary, **only_on_linux(kwargs | {"tags": with_tags(kwargs, "manual")}))
