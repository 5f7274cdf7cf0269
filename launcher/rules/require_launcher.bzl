"""`require_launcher`."""

load("//launcher/rules/private:tool.bzl", "TOOL")
load("//launcher/rules/private/launch:require.bzl", "check_launcher")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")

visibility("//...")

require_launcher = aspect(
    doc = """Fails the build of a program or test that has GPU wheels or an SDK, and no launcher.

Put `build --aspects=@gpu_runfiles//:defs.bzl%require_launcher` in .bazelrc. The tags `manual` and
`no-gpu-launcher` exempt a target.""",
    implementation = check_launcher,
    attrs = TOOL | {"_linux": attr.label(default = "@platforms//os:linux")},
    requires = [packages_aspect],
)
