"""Checks a macro's attributes, and shares them among the targets that it declares."""

visibility("//...")

_LINUX = Label(":_linux")
_LINUX_UNLESS_SKIPPED = Label(":_linux_unless_skipped")

_OF_THE_PROGRAM = "Give it to the target that is wrapped."

# What to do in place of giving an attribute that only other macros take.
_REMEDIES = {
    "binary": "Name the test with `test`.",
    "deps": _OF_THE_PROGRAM,
    "gpus": "Only gpu_py_test and gpu_test lease devices.",
    "pytest": "Only gpu_py_test runs pytest.",
    "python_headers": "Only gpu_py_extension takes it.",
    "python_version": _OF_THE_PROGRAM,
    "srcs": _OF_THE_PROGRAM,
    "wheels": "Only gpu_py_extension builds against wheels.",
}

# Bazel acts on these only for the target that it is asked to run.
_WRAPPER_ONLY = ("deprecation", "flaky", "local", "shard_count", "size", "timeout", "visibility")

_BOTH = (
    "applicable_licenses",
    "args",
    "compatible_with",
    "exec_compatible_with",
    "exec_group_compatible_with",
    "exec_properties",
    "package_metadata",
    "restricted_to",
    "tags",
    "target_compatible_with",
    "testonly",
    "toolchains",
)

# Execution groups that Python's rules have, and the wrapper doesn't.
_PYTHONS_GROUPS = ("cpp_link", "py_precompile")

_LOCATIONS = [word + ending for word in ("execpath", "location", "rlocationpath", "rootpath") for ending in ("", "s")]

def refuse(macro, name, attributes, refused):
    """Fails if any of `refused` is among the attributes that the user gave to a macro."""
    for key in refused:
        if key in attributes:
            fail("%s: %s has no attribute `%s`. %s" % (name, macro, key, _REMEDIES.get(key, "Remove it.")))

def only_on_linux(attributes, constraint = _LINUX):
    """Returns the attributes with one more constraint, so that elsewhere nothing is analyzed."""
    return attributes | {"target_compatible_with": [constraint] + (attributes.get("target_compatible_with") or [])}

def with_sdk(name, sdk, attributes):
    """Returns the attributes of a rule that compiles. It takes its SDK once for each platform."""
    if sdk == None:
        fail("%s: it has no `sdk`. Give it one, such as sdk = \"@cuda\"." % name)
    return only_on_linux(attributes) | {"exec_sdk": sdk, "name": name, "sdk": sdk}

def wrap(wrapper_rule, attributes, gpus = 0):
    """Declares a wrapper.

    Args:
      wrapper_rule: The rule for binaries, or that for tests.
      attributes: The rule's others.
      gpus: How many devices a test leases.
    """
    if type(gpus) != "int" or gpus < 0:
        fail("%s: gpus is %r. It takes a plain whole number, such as 1, and no select()." % (attributes["name"], gpus))
    if gpus:
        attributes = attributes | {"gpus": gpus, "tags": with_tag(attributes, "gpu")}
    wrapper_rule(**only_on_linux(attributes, _LINUX_UNLESS_SKIPPED if gpus else _LINUX))

def with_tag(attributes, tag):
    return depset(list(attributes.get("tags") or []) + [tag]).to_list()

def _for_locations(attributes):
    """Returns what the wrapper needs to expand `args`, since Bazel does that on the target it runs.

    Other dependencies stay off the wrapper: they may work only in the Python target's configuration.
    """
    args = attributes.get("args", [])
    if type(args) == "select":
        return {key: attributes[key] for key in ("data", "deps", "python_version", "srcs") if key in attributes}
    calls = [part.partition(")")[0].partition(" ") for arg in args for part in arg.replace("$$", "").split("$(")[1:]]
    labels = {native.package_relative_label(text.strip()): None for function, _, text in calls if function in _LOCATIONS}
    return {"data": labels.keys(), "python_version": attributes.get("python_version")}

def wrap_python(python_rule, wrapper_rule, name, attributes, sdks, allow_host, gpus = 0):
    """Declares a private Python target, and the wrapper `name` that stands in for it.

    Args:
      python_rule: `py_binary` or `py_test`.
      wrapper_rule: The matching wrapper.
      name: The wrapper's name.
      attributes: What the user would have given to `python_rule`.
      sdks: The wrapper's.
      allow_host: The wrapper's.
      gpus: As for `wrap`.
    """
    given = {key: value for key, value in attributes.items() if value != None}
    inner = {key: value for key, value in given.items() if key not in _WRAPPER_ONLY}
    inner["tags"] = with_tag(given, "manual")
    inner["deps"] = given.get("deps", []) + [Label(":_lib")]
    if "main" not in inner and "main_module" not in inner:
        inner["main"] = name + ".py"
    python_rule(name = name + "_unwrapped", visibility = ["//visibility:private"], **only_on_linux(inner))

    outer = {key: value for key, value in given.items() if key in _WRAPPER_ONLY + _BOTH}
    outer |= _for_locations(given)
    for key in ("exec_group_compatible_with", "exec_properties"):
        if type(outer.get(key)) == "dict":
            outer[key] = {name: value for name, value in outer[key].items() if not name.startswith(_PYTHONS_GROUPS)}
    outer |= dict(name = name, binary = name + "_unwrapped", location_only = True, sdks = sdks, allow_host = allow_host)
    wrap(wrapper_rule, outer, gpus)
