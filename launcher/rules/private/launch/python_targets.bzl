"""Declares the targets of `gpu_py_binary` and `gpu_py_test`."""

load("@rules_python//python:defs.bzl", "py_binary", "py_test")
load("//launcher/rules/private:macros.bzl", "OF_EVERY_TARGET", "among", "only_on_linux", "with_tags")
load("//launcher/rules/private:rules_python.bzl", "CAN_PRECOMPILE")
load(":devices.bzl", "with_gpus")
load(":entry.bzl", "ENTRY", "python_entry")
load(":interpreter.bzl", "gpu_interpreter")
load(":needs.bzl", "NO_GPUS", "as_attributes")
load(":python_plan.bzl", "PLAN", "python_plan", "python_plan_for_version")

visibility("//...")

_LIBRARY = Label("//launcher/rules/private:_lib")
_PYTEST_LIBRARY = Label("//launcher/rules/private:_pytest")

_IS_LINUX = select({Label("@platforms//os:linux"): True, "//conditions:default": False})

# Even where nothing asks for bytecode, rules_python declares actions for it. Those of two targets
# with one source conflict if only one has a tag such as no-sandbox, or that which claims a GPU.
_ONLY_IF_ASKED = select({
    Label("//launcher/rules/private:_precompile_is_auto"): "disabled",
    "//conditions:default": "inherit",
})

_FOR_THE_ENTRY = ("main", "main_module", "srcs")
_FOR_THE_PLAN = ("data", "deps", "env", "exec_compatible_with", "pyc_collection", "python_version", "toolchains")

def declare_python(name, attributes, sdks, allow_host, py_rule, is_test = False, needs = NO_GPUS, pytest = False):
    """Declares the target `name`, its interpreter, and its private helpers.

    Args:
      name: The target's name.
      attributes: What the user would have given to `py_binary` or `py_test`.
      sdks: As for `gpu_py_binary`.
      allow_host: The same.
      py_rule: The same.
      is_test: Whether it is a test.
      needs: What `needs_of` has returned.
      pytest: As for `gpu_py_test`.
    """
    given = {key: value for key, value in attributes.items() if value != None}
    _check(name, given, py_rule, pytest)
    if pytest and "shard_count" in given:
        # pytest numbers the parameters that it can't name. Where they come from a set, the shards
        # agree on which is which only if they hash alike.
        given["env"] = {"PYTHONHASHSEED": "0"} | given.get("env", {})
    if sdks and type(sdks) != "select":
        given = only_on_linux(given)

    shared = ({"testonly": True} if is_test else {}) | among(given, OF_EVERY_TARGET)
    private = shared | {"tags": _tags_of_helpers(given), "visibility": ["//visibility:private"]}
    python_entry(name = name + ENTRY, pytest = bool(pytest), **(private | among(given, _FOR_THE_ENTRY)))

    own = with_gpus(name, needs, given, program = name + PLAN)
    (python_plan_for_version if "python_version" in given else python_plan)(
        name = name + PLAN,
        allow_host = allow_host,
        exec_properties = _outside_groups(given.get("exec_properties")),
        is_linux = _IS_LINUX,
        is_test = is_test,
        sdks = sdks,
        sources = given.get("srcs", []),
        **(private | among(given, _FOR_THE_PLAN) | as_attributes(needs))
    )
    gpu_interpreter(
        name = name + ".python",
        program = name,
        tags = ["manual"],
        visibility = given.get("visibility"),
        **(shared | only_on_linux({}))
    )

    own = {key: value for key, value in own.items() if key != "main_module"} | {
        # The library comes last, since its folder has names such as `rules`.
        "deps": [":" + name + PLAN] + own.get("deps", []) + [_PYTEST_LIBRARY if pytest else _LIBRARY],
        "main": name + ENTRY,
        "srcs": own.get("srcs", []) + [name + ENTRY],
    }
    if py_rule:
        py_rule(name = name, **own)
        _require_entry(name)
        return
    if CAN_PRECOMPILE and "pyc_collection" not in own:
        own.setdefault("precompile", _ONLY_IF_ASKED)
    (py_test if is_test else py_binary)(name = name, **own)

def _check(name, given, py_rule, pytest):
    if "main_module" in given and pytest:
        fail("%s: pytest = True runs files, so it can't go with main_module. Remove one of the two." % name)
    if "main_module" in given and "main" in given:
        fail("%s: `main` can't go with main_module. Remove one of the two." % name)
    if py_rule != None and type(py_rule) not in ("builtin_function_or_method", "function", "macro", "rule"):
        message = "%s: py_rule is %r. It takes the rule or macro itself: load it, and write its name with no quotes."
        fail(message % (name, py_rule))
    for key in ("deps", "srcs"):
        if type(given.get(key, [])) not in ("list", "select"):
            fail("%s: `%s` is %r. It takes a list of labels, or a select() of lists." % (name, key, given[key]))

def _outside_groups(properties):
    """The plan has no execution group such as `test`. Nothing can be taken out of a select()."""
    if type(properties) != "dict":
        return None
    return {name: value for name, value in properties.items() if "." not in name}

def _tags_of_helpers(given):
    """Their actions must not wait for a GPU."""
    return [tag for tag in with_tags(given, "manual") if not tag.startswith("resources:")]

def _require_entry(name):
    """A macro that has chosen another main file would run with no launcher."""
    declared = native.existing_rule(name)
    main = declared.get("main") if declared else None
    if not str(main).endswith(name + ENTRY):
        fail((
            "%s: its py_rule did not declare a target of this name with main = %r," +
            " so it would run on the host's CUDA or ROCm." +
            " Have that macro pass `name`, `main`, `srcs` and `deps` on. To run pytest, give gpu_py_test pytest = True."
        ) % (name, name + ENTRY))
