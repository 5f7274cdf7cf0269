"""Reads the architectures that a target is to be compiled for."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load(":hip_clang.bzl", "HIP_CLANG")
load(":nvcc.bzl", "NVCC")

visibility("//...")

def archs_origin(ctx):
    return "`archs`" if ctx.attr.archs else "--@gpu_runfiles//:archs"

def requested_archs(ctx, label):
    """Checks those of a rule's `archs`, or else those of the flag.

    Args:
      ctx: The context of a rule that has the flag as `_archs`.
      label: What messages call the target.

    Returns:
      A list of names, of any vendor.
    """
    entries = ctx.attr.archs or ctx.attr._archs[BuildSettingInfo].value
    words = " ".join(entries).lower().replace(",", " ").split(" ")
    given = depset([word for word in words if word]).to_list()
    for name in given:
        if not NVCC.is_arch(name) and not HIP_CLANG.is_arch(name):
            fail("%s: %s has %r, which is no architecture. Write it like sm_90, compute_80 for PTX, or gfx942." % (label, archs_origin(ctx), name))
    return given
