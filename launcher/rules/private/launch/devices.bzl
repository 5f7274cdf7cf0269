"""Keeps Bazel from starting more tests than there are devices, since a wait counts toward the timeout.

Bazel has no one way to do that. A resource that it wasn't told of is an error. `exclusive-if-local`
also runs remote tests one at a time. And --local_test_jobs makes it ignore all resources.

Only macros may load this file. What it knows of this machine would get into a rule's definition.
"""

load("@gpu_runfiles_devices//:devices.bzl", "IGNORES_SHELL", "LOCAL_GPUS", "MEMORY_MEGABYTES", "SHELL")
load("//launcher/rules/private:macros.bzl", "constrained", "with_tags")
load("//launcher/rules/private:vendors.bzl", "DEVICE_VARIABLES")

visibility("//...")

_GPU_TESTS = Label("//launcher/rules/private:_gpu_tests")

_POOL, _SHARES = "GPU_RUNFILES_DEVICES", "GPU_RUNFILES_TESTS_PER_DEVICE"
_LISTS = [name for name in DEVICE_VARIABLES if name.endswith("VISIBLE_DEVICES")] + [_POOL]
_OF_REMOTE_TESTS = ("exec_compatible_with", "exec_group_compatible_with", "exec_properties")

def with_gpus(name, gpus, attributes):
    """Adds to a test's attributes what it takes to lease devices.

    Args:
      name: The test's name.
      gpus: How many it leases.
      attributes: Those that the user gave.

    Returns:
      The attributes for the test's rule.
    """
    if type(gpus) != "int" or gpus < 0:
        fail("%s: gpus is %r. It takes a plain whole number, such as 1, and no select()." % (name, gpus))
    if not gpus:
        return attributes

    # Nothing can be read from a select(). The launcher still gives its values the last word.
    env = attributes["env"] if type(attributes.get("env")) == "dict" else {}
    return constrained(attributes, _GPU_TESTS) | {
        "env_inherit": (attributes.get("env_inherit") or []) + _inherited_variables(env),
        "tags": with_tags(attributes, "gpu", *_claim(gpus, env, attributes)),
    }

def _claim(gpus, env, attributes):
    """Returns the tags by which Bazel schedules the test. Remote executors ignore `resources`."""
    if [tag for tag in attributes.get("tags") or [] if tag.startswith("resources:gpu:")]:
        return []
    if LOCAL_GPUS:
        return ["resources:gpu:%s" % share_of_machine(gpus, LOCAL_GPUS, SHELL | env)]
    if LOCAL_GPUS == None and not any([attributes.get(key) for key in _OF_REMOTE_TESTS]):
        return ["exclusive-if-local"]

    # Bazel always knows of memory, and no two tests that claim over half of it fit together.
    return ["resources:memory:%d" % (MEMORY_MEGABYTES * 51 // 100)]

def _inherited_variables(env):
    """Without these, a test would take devices that its user has hidden."""
    return [] if IGNORES_SHELL else [name for name in DEVICE_VARIABLES + [_POOL, _SHARES] if name not in env]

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
