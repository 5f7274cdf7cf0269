"""Shares a macro's attributes between a Python target and its wrapper."""

visibility("//")

_LINUX = Label("@platforms//os:linux")
_INCOMPATIBLE = Label("@platforms//:incompatible")
_SKIPPING_GPU_TESTS = Label("//:_skipping_gpu_tests")

# Bazel acts on these only for the target that it is asked to run.
_WRAPPER_ONLY = ("args", "deprecation", "flaky", "local", "shard_count", "size", "timeout", "visibility")

_BOTH = (
    "applicable_licenses",
    "compatible_with",
    "data",
    "deps",
    "exec_compatible_with",
    "exec_group_compatible_with",
    "exec_properties",
    "package_metadata",
    "restricted_to",
    "srcs",
    "tags",
    "target_compatible_with",
    "testonly",
    "toolchains",
)

def wrap(wrapper_rule, target_compatible_with = None, **attributes):
    """Declares a wrapper.

    Args:
      wrapper_rule: The rule for binaries, or that for tests.
      target_compatible_with: The user's own constraints.
      **attributes: The rule's others.
    """
    constraints = [_LINUX] + (target_compatible_with or [])
    gpus = attributes.get("gpus", 0)
    if type(gpus) != "int" or gpus < 0:
        fail("%s: gpus is %r. It takes a plain whole number, such as 1, and no select()." % (attributes["name"], gpus))
    if gpus:
        constraints += select({_SKIPPING_GPU_TESTS: [_INCOMPATIBLE], "//conditions:default": []})
        attributes["tags"] = _with_tag(attributes, "gpu")
    wrapper_rule(target_compatible_with = constraints, **attributes)

def _with_tag(attributes, tag):
    return depset(list(attributes.get("tags") or []) + [tag]).to_list()

def wrap_python(python_rule, wrapper_rule, name, attributes, **gpu_attributes):
    """Declares a private Python target, and the wrapper `name` that stands in for it.

    Args:
      python_rule: `py_binary` or `py_test`.
      wrapper_rule: The matching wrapper.
      name: The wrapper's name.
      attributes: What the user would have given to `python_rule`.
      **gpu_attributes: Those that only the wrapper knows.
    """
    given = {key: value for key, value in attributes.items() if value != None}
    inner = {key: value for key, value in given.items() if key not in _WRAPPER_ONLY}
    inner["tags"] = _with_tag(given, "manual")
    inner["deps"] = given.get("deps", []) + [Label("//launcher/rules:lib_for_macros")]
    if "main" not in inner and "main_module" not in inner:
        inner["main"] = name + ".py"
    python_rule(name = name + "_unwrapped", visibility = ["//visibility:private"], **inner)

    outer = {key: value for key, value in given.items() if key in _WRAPPER_ONLY + _BOTH}
    wrap(wrapper_rule, name = name, binary = name + "_unwrapped", stands_in = True, **(outer | gpu_attributes))
