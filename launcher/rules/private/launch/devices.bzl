"""Gives a test what it takes to lease devices: its hardware, and a claim by which Bazel schedules it.

The claim keeps Bazel from starting a test before a device is free, since a wait counts toward the
timeout. Bazel has no one way to do that. A resource that it wasn't told of is an error.
`exclusive-if-local` also runs remote tests one at a time. And --local_test_jobs makes it ignore
all resources.

Only macros may load this file. What it knows of this machine would get into a rule's definition.
"""

load("@gpu_runfiles_devices//:devices.bzl", "IGNORES_SHELL", "LOCAL_GPUS", "LOCAL_MODELS", "MEMORY_MEGABYTES", "SHELL")
load("//launcher/rules/private:macros.bzl", "OF_EVERY_TARGET", "among", "constrained", "with_tags")
load("//launcher/rules/private:vendors.bzl", "ARCHITECTURE_PREFIXES", "DEVICE_VARIABLES")
load(":hardware.bzl", "HARDWARE", "gpu_hardware")
load(":needs.bzl", "as_attributes", "fits")

visibility("//...")

_GPU_TESTS = Label("//launcher/rules/private:_gpu_tests")

_POOL, _SHARES = "GPU_RUNFILES_DEVICES", "GPU_RUNFILES_TESTS_PER_DEVICE"
_LISTS = [name for name in DEVICE_VARIABLES if name.endswith("VISIBLE_DEVICES")] + [_POOL]
_OF_REMOTE_TESTS = ("exec_compatible_with", "exec_group_compatible_with", "exec_properties")
_TAGS_OF_LOCAL_TESTS = ("exclusive", "local", "no-remote", "no-remote-exec")

def with_gpus(name, needs, attributes, **with_libraries):
    """Adds to a test's attributes, and declares the helper of a local one.

    Args:
      name: The test's name.
      needs: What `needs_of` has returned.
      attributes: Those that the user gave.
      **with_libraries: The targets that have its GPU libraries, as `gpu_hardware` takes them.

    Returns:
      The attributes for the test's rule.
    """
    if not needs.gpus:
        return attributes

    # Nothing can be read from a select(). The launcher still gives its values the last word.
    env = attributes["env"] if type(attributes.get("env")) == "dict" else {}
    attributes = constrained(attributes, _GPU_TESTS) | {
        "env_inherit": (attributes.get("env_inherit") or []) + _inherited_variables(env),
        "tags": with_tags(attributes, "gpu", *_claim(needs, env, attributes)),
    }
    if _is_remote(attributes):
        return attributes
    hardware = ":" + name + HARDWARE
    gpu_hardware(
        name = name + HARDWARE,
        has_own_mask = type(attributes.get("env")) == "select" or bool(among(env, DEVICE_VARIABLES + [_POOL])),
        tags = ["manual"],
        visibility = ["//visibility:private"],
        **(among(attributes, OF_EVERY_TARGET) | {"testonly": True} | as_attributes(needs) | with_libraries)
    )
    return constrained(attributes, hardware) | {"data": [hardware] + (attributes.get("data") or [])}

def _asks_for_a_worker(attributes):
    return any(among(attributes, _OF_REMOTE_TESTS).values())

def _is_remote(attributes):
    """Bazel tells no rule where a test will run, so this goes by what docs/tests.md has users say."""
    if attributes.get("local") or any([tag in _TAGS_OF_LOCAL_TESTS for tag in attributes["tags"]]):
        return False
    if LOCAL_GPUS == 0:
        return True
    runs_tests_here = LOCAL_GPUS != None and not IGNORES_SHELL
    return _asks_for_a_worker(attributes) and not runs_tests_here

def _claim(needs, env, attributes):
    """Returns the tags by which Bazel schedules the test. Remote executors ignore `resources`."""
    if [tag for tag in attributes.get("tags") or [] if tag.startswith("resources:gpu:")]:
        return []
    if LOCAL_GPUS:
        unfit = unfit_devices(needs, LOCAL_GPUS, LOCAL_MODELS)
        return ["resources:gpu:%s" % share_of_machine(needs.gpus, unfit, LOCAL_GPUS, SHELL | env)]
    if LOCAL_GPUS == None and not _asks_for_a_worker(attributes):
        return ["exclusive-if-local"]

    # Bazel always knows of memory, and no two tests that claim over half of it fit together.
    return ["resources:memory:%d" % (MEMORY_MEGABYTES * 51 // 100)]

def _inherited_variables(env):
    """Without these, a test would take devices that its user has hidden."""
    return [] if IGNORES_SHELL else [name for name in DEVICE_VARIABLES + [_POOL, _SHARES] if name not in env]

def _count_of_vendor(archs, prefix):
    return len([arch for arch in archs if arch.startswith(prefix)])

def unfit_devices(needs, local_gpus, models):
    """Counts the devices of Bazel's resource `gpu` that a test can't use.

    Args:
      needs: The test's.
      local_gpus: How many of that resource Bazel has.
      models: Each device's architecture and megabytes. With none, any may be unfit.

    Returns:
      The count for the vendor that has the fewest to offer, of those that have enough.
    """
    if not (needs.archs or needs.megabytes):
        return 0
    fitting = [arch for arch, megabytes in models if fits(needs, arch, megabytes)]
    counts = [_count_of_vendor(fitting, prefix) for prefix in ARCHITECTURE_PREFIXES.values()]
    enough = [count for count in counts if count >= needs.gpus]
    return max(local_gpus - min(enough or [0]), 0)

def _count_of_entries(text):
    return len([each for each in text.split(",") if each.strip()])

def share_of_machine(gpus, unfit, local_gpus, variables):
    """Says how much of the resource `gpu` a test takes.

    Other tests may hold the very devices that fit this one. It claims the unfit ones too, so that
    Bazel starts it only while the others hold too few to be in its way.

    Args:
      gpus: How many devices it leases.
      unfit: How many it can't use.
      local_gpus: How many of that resource Bazel has.
      variables: The test's environment, in which a mask may hide some of those.

    Returns:
      The amount, rounded down so that tests which fit together are not kept apart.
    """
    counts = [_count_of_entries(variables.get(name, "")) for name in _LISTS]
    visible = min([local_gpus] + [count for count in counts if count])
    text = variables.get(_SHARES, "").strip()
    shares = max(int(text), 1) if text.isdigit() else 1
    thousandths = 1000 * (gpus + unfit * shares) * local_gpus // visible // shares
    return min(max(thousandths, 1), 1000 * local_gpus) / 1000
