"""Declares the targets of `gpu_py_binary` and `gpu_py_test`."""

load("@gpu_runfiles_rules_python//:api.bzl", "declare_program", "with_defaults")
load("//launcher/rules/private:macros.bzl", "only_on_linux", "with_gpus", "with_tags")
load(":entry.bzl", "python_entry")
load(":interpreter.bzl", "gpu_interpreter")
load(":python.bzl", "py_binary", "py_test")

visibility("//...")

_LINUX = Label("@platforms//os:linux")

# Bazel acts on these only for the target that it is asked to run. The entry takes the last.
_NOT_FOR_THE_PROGRAM = ("args", "deprecation", "env_inherit", "flaky", "local", "shard_count", "size", "timeout", "main_module")
_FOR_THE_ENTRY = ("compatible_with", "main", "main_module", "restricted_to", "srcs", "target_compatible_with")

def _for_the_program(attributes):
    """The program is no test, so it lacks that execution group. Nothing can be taken out of a select()."""
    kept = {key: value for key, value in attributes.items() if key not in _NOT_FOR_THE_PROGRAM}
    for key in [each for each in ("exec_group_compatible_with", "exec_properties") if each in kept]:
        value = kept.pop(key)
        if type(value) == "dict":
            kept[key] = {name: value[name] for name in value if name.partition(".")[0] != "test"}
    return kept

def declare_python(name, attributes, sdks, allow_host, is_test = False, gpus = 0, pytest = False):
    """Declares the target `name`, its interpreter, and its private helpers.

    Args:
      name: The target's name.
      attributes: What the user would have given to `py_binary` or `py_test`.
      sdks: As for `gpu_py_binary`.
      allow_host: The same.
      is_test: Whether it is a test.
      gpus: As for `gpu_py_test`.
      pytest: The same.
    """
    given = with_defaults({key: value for key, value in attributes.items() if value != None})
    given["deps"] = given.get("deps", []) + [Label("//launcher/rules/private:_pytest" if pytest else "//launcher/rules/private:_lib")]
    if pytest and "shard_count" in given:
        # pytest numbers the parameters that it can't name. Where they come from a set, the shards
        # agree on which is which only if they hash alike.
        given["env"] = {"PYTHONHASHSEED": "0"} | given.get("env", {})
    if "main_module" in given and (pytest or "main" in given):
        fail("%s: %s can't go with main_module. Remove one of the two." % (name, "pytest = True runs files, so it" if pytest else "`main`"))
    if sdks and type(sdks) != "select":
        given = only_on_linux(given)

    program, entry = name + "_unwrapped", name + "_unwrapped_entry.py"
    own = with_gpus(name, gpus, given) if is_test else given
    (py_test if is_test else py_binary)(
        name = name,
        allow_host = allow_host,
        binary = select({_LINUX: program, "//conditions:default": None}),
        plain = select({_LINUX: [], "//conditions:default": [program]}),
        sdks = sdks,
        **own
    )
    private = {"tags": with_tags(given, "manual"), "visibility": ["//visibility:private"]} | ({"testonly": given.get("testonly", True)} if is_test else {})
    python_entry(name = entry, pytest = bool(pytest), target = name, **({key: given[key] for key in _FOR_THE_ENTRY + ("testonly",) if key in given} | private))
    shared = {key: given[key] for key in ("compatible_with", "restricted_to", "testonly", "visibility") if key in given}
    gpu_interpreter(name = name + ".python", program = name, tags = ["manual"], **only_on_linux(({"testonly": True} if is_test else {}) | shared))
    declare_program(**(_for_the_program(given) | private | {"main": entry, "name": program, "srcs": given.get("srcs", []) + [entry]}))
