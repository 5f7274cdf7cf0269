"""`gpu_release`."""

load("//launcher/rules/private:macros.bzl", "only_on_linux", "refuse", "with_tags")
load("//launcher/rules/private/release:layers.bzl", "gpu_release_layers")
load("//launcher/rules/private/release:pack.bzl", "ENDINGS")
load("//launcher/rules/private/release:tars.bzl", "OUTPUTS", _gpu_release = "gpu_release")

visibility("//...")

def gpu_release(name, binary, compression = "none", exclude = [], **kwargs):
    """Packs a program with its SDK, to run with no Bazel.

    It declares four files, each a target: `NAME.tar`, the same content as the layers
    `NAME.sdk.tar` and `NAME.app.tar`, and the CycloneDX list `NAME.cdx.json`. `NAME` builds the
    first and the last. The target `NAME.layers` is the same content in a tar for each package.

    Args:
      name: The target's name.
      binary: A `gpu_py_binary`, `gpu_cc_binary` or `gpu_binary`.
      compression: `none`, `gzip` or `zstd`. It adds `.gz` or `.zst` to the name of each tar.
      exclude: Glob patterns of runfile paths to leave out, such as `**/libcusolverMg.so*`. One that
        matches nothing, or a library that a shipped one needs, fails the build.
      **kwargs: The attributes that all rules have.
    """
    refuse("gpu_release", name, kwargs, OUTPUTS)
    compression = compression.strip().lower() if type(compression) == "string" else compression
    if type(compression) != "string" or compression not in ENDINGS:
        fail("%s: compression is %r. It takes \"none\", \"gzip\" or \"zstd\", and no select()." % (name, compression))
    ending = ENDINGS[compression]
    given = kwargs | {"binary": binary, "compression": compression, "exclude": exclude}
    _gpu_release(
        name = name,
        whole = name + ending,
        sdk_layer = name + ".sdk" + ending,
        app_layer = name + ".app" + ending,
        sbom = name + ".cdx.json",
        **only_on_linux(given)
    )
    gpu_release_layers(name = name + ".layers", **only_on_linux(given | {"tags": with_tags(kwargs, "manual")}))
