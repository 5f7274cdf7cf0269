"""The check of `require_launcher`."""

load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:tool.bzl", "run_tool")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo", "PackagesInfo")

visibility("//...")

_EXEMPT = "no-gpu-launcher"
_REMEDIES = {"py_binary": "Make it a gpu_py_binary", "py_test": "Make it a gpu_py_test"}

def _needs_checking(target, ctx):
    # Only the rules of programs and tests have `args`.
    attributes = ctx.rule.attr
    has_executable = target[DefaultInfo].files_to_run.executable and not getattr(attributes, "linkshared", False)
    is_program = has_executable and hasattr(attributes, "args")
    is_linux = ctx.target_platform_has_constraint(ctx.attr._linux[platform_common.ConstraintValueInfo])
    is_exempt = _EXEMPT in attributes.tags or "manual" in attributes.tags
    return is_program and is_linux and LaunchedInfo not in target and not is_exempt

def check_launcher(target, ctx):
    """Implements the aspect.

    Args:
      target: One that was asked for.
      ctx: The aspect's context.

    Returns:
      Its providers.
    """
    if not ctx.rule or not _needs_checking(target, ctx):
        return []
    wrapper = "gpu_test" if ctx.rule.kind.endswith("_test") else "gpu_binary"
    remedy = _REMEDIES.get(ctx.rule.kind) or "Tag it manual, and wrap it in " + wrapper
    start = "%s has no launcher, so it would run on the host's CUDA or ROCm. It depends on " % title(ctx.label)
    end = ". %s, from @gpu_runfiles//:defs.bzl. If it never uses a GPU library, tag it %s." % (remedy, _EXEMPT)
    packages = target[PackagesInfo].own.to_list()
    for_gpus = [each for each in packages if each.is_gpu and each.kind != "merge"]
    found = depset([each.name if each.kind == "wheel" and each.name else each.label for each in for_gpus]).to_list()
    if found:
        fail(start + ", ".join(found[-3:]) + (" and %d more" % (len(found) - 3) if len(found) > 3 else "") + end)

    # What these hold is known only once they are built.
    scans = [each.scan for each in packages if each.kind == "tree_artifact"]
    if not scans:
        return []
    passed = ctx.actions.declare_file(ctx.label.name + ".needs_no_gpu_launcher")
    run_tool(
        ctx,
        ["require", passed, start, end] + scans,
        inputs = scans,
        outputs = [passed],
        mnemonic = "GpuRequireLauncher",
    )
    return [OutputGroupInfo(_validation = depset([passed]))]
