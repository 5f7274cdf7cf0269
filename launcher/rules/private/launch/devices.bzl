"""Keeps Bazel from starting more tests than there are devices, since a wait counts toward the timeout.

Bazel has no one way to do that. A resource that it wasn't told of is an error. `exclusive-if-local`
also runs remote tests one at a time. And --local_test_jobs makes it ignore all resources.
"""

load("@gpu_runfiles_devices//:devices.bzl", "LOCAL_GPUS", "MEMORY_MEGABYTES", "SHELL")
load("//launcher/rules/private:vendors.bzl", "DEVICE_VARIABLES")

visibility("//...")

_POOL, _SHARES = "GPU_RUNFILES_DEVICES", "GPU_RUNFILES_TESTS_PER_DEVICE"
_LISTS = [name for name in DEVICE_VARIABLES if name.endswith("VISIBLE_DEVICES")] + [_POOL]

def _is_claimed_by_hand(tags):
    return any([tag.startswith("resources:gpu:") for tag in tags])

def device_tags(attributes):
    """Returns the tags that a test with these attributes needs, if it leases devices."""
    may_be_remote = attributes.get("exec_properties") or attributes.get("exec_compatible_with") or attributes.get("exec_group_compatible_with")
    return [] if LOCAL_GPUS != None or may_be_remote or _is_claimed_by_hand(attributes.get("tags") or []) else ["exclusive-if-local"]

def share_of_machine(gpus, local_gpus, variables):
    """Says how much of the resource `gpu` a test takes.

    Args:
      gpus: How many devices it leases.
      local_gpus: How many of that resource Bazel has.
      variables: The test's environment, in which a mask may hide some of those.

    Returns:
      The amount, rounded down so that tests which fit together are not kept apart.
    """
    counts = [len([each for each in variables.get(name, "").split(",") if each.strip()]) for name in _LISTS]
    visible = min([local_gpus] + [count for count in counts if count])
    shares = variables.get(_SHARES, "").strip()
    thousandths = 1000 * gpus * local_gpus // visible // (max(int(shares), 1) if shares.isdigit() else 1)
    return min(max(thousandths, 1), 1000 * local_gpus) / 1000

def _resource(ctx, env):
    if LOCAL_GPUS:
        return "gpu:%s" % share_of_machine(ctx.attr.gpus, LOCAL_GPUS, SHELL | ctx.configuration.test_env | env)

    # Bazel always knows of memory, and no two tests that claim over half of it fit together.
    return "memory:%d" % (MEMORY_MEGABYTES * 51 // 100)

def device_claim(ctx, env):
    """Returns a list with the ExecutionInfo of a test that leases devices. Remote executors ignore it."""
    is_claimed = getattr(ctx.attr, "gpus", 0) and not _is_claimed_by_hand(ctx.attr.tags)
    return [testing.ExecutionInfo({"resources:" + _resource(ctx, env): ""})] if is_claimed else []

def device_variables(ctx, env):
    """Returns those that a test inherits, or it would take devices that its user had hidden."""
    flags = ctx.configuration.test_env

    # A remote executor's devices are not those of the shell's machine.
    is_local = ctx.attr.gpus and flags.get(_POOL) != ""
    return [name for name in DEVICE_VARIABLES + [_POOL, _SHARES] if is_local and name not in env and name not in flags]
