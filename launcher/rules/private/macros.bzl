"""Checks a macro's attributes, and adds to them."""

visibility("//...")

_LINUX = Label(":_linux")

# The attributes that a macro passes on to each target that it declares.
OF_EVERY_TARGET = ("compatible_with", "restricted_to", "target_compatible_with", "testonly")

_OF_THE_PROGRAM = "Give it to the target that is wrapped."

# What to do in place of giving an attribute that only other macros take.
_REMEDIES = {
    "binary": "Only gpu_binary takes it, and gpu_test takes `test`.",
    "deps": _OF_THE_PROGRAM,
    "gpu_archs": "Only tests lease devices. `archs` says what to compile for.",
    "gpu_megabytes": "Give gpu_memory.",
    "gpu_memory": "Only tests lease devices.",
    "gpus": "Only tests lease devices.",
    "linkshared": "Give a gpu_cc_library to cc_shared_library.",
    "py_rule": "Only gpu_py_binary and gpu_py_test take it.",
    "pytest": "Only gpu_py_test runs pytest.",
    "python_headers": "Only gpu_py_extension takes it.",
    "python_version": _OF_THE_PROGRAM,
    "srcs": _OF_THE_PROGRAM,
}

def refuse(macro, name, attributes, refused):
    """Fails if any of `refused` is among the attributes that the user gave to a macro."""
    for key in refused:
        if key in attributes:
            fail("%s: %s has no attribute `%s`. %s" % (name, macro, key, _REMEDIES.get(key, "Remove it.")))

def constrained(attributes, constraint):
    return attributes | {"target_compatible_with": [constraint] + (attributes.get("target_compatible_with") or [])}

def only_on_linux(attributes):
    """Returns the attributes with one more constraint, so that elsewhere nothing is analyzed."""
    return constrained(attributes, _LINUX)

def with_sdk(name, sdk, attributes):
    """Prepares the attributes of a rule that compiles.

    Args:
      name: The target's name.
      sdk: Its SDK, or None if that is among its `wheels`.
      attributes: All others.

    Returns:
      Them, with the SDK once for the target's platform and once for the executor's.
    """
    wheels = attributes.get("wheels")
    if sdk == None and not wheels:
        fail("%s: it has no `sdk`. Give it one, such as sdk = \"@cuda\", or give it NVIDIA's `wheels`." % name)
    return only_on_linux(attributes) | {
        "exec_sdk": sdk,
        "exec_wheels": wheels if sdk == None else None,
        "name": name,
        "sdk": sdk,
    }

def among(attributes, keys):
    return {key: value for key, value in attributes.items() if key in keys}

def with_tags(attributes, *tags):
    return depset(list(attributes.get("tags") or []) + list(tags)).to_list()
