"""`gpu_py_test`, and how it runs its sources with pytest."""

load("@rules_python//python:defs.bzl", "py_test")
load("//launcher/rules/private:files.bzl", "runfile_name")
load("//launcher/rules/private:macros.bzl", "only_on_linux", "wrap_python")
load("//launcher/rules/private/launch:wrapper.bzl", _gpu_test = "gpu_test")

visibility("//...")

_NOT_TESTS = ("__init__.py", "conftest.py")

# The generated file depends on the test's sources, so it is bound by the same constraints.
_SHARED = ("compatible_with", "main", "restricted_to", "srcs", "target_compatible_with", "testonly")

def _test_files(ctx):
    sources = [file for file in ctx.files.srcs if file.extension == "py"]
    if not ctx.attr.main:
        found = [file for file in sources if file.basename not in _NOT_TESTS]
        return found or fail("pytest = True needs a file of tests in srcs.")

    # py_test also takes the end of a source's path for `main`.
    ending = "/" + ctx.attr.main.label.name
    found = [file for file in sources if file in ctx.files.main]
    found = found or [file for file in sources if runfile_name(file).endswith(ending)]
    return found if len(found) == 1 else fail("main = \"%s\" must name one of srcs." % ending[1:])

def _pytest_main(ctx):
    names = {
        "main": runfile_name(ctx.outputs.out),
        "tests": [runfile_name(file) for file in _test_files(ctx)],
    }
    ctx.actions.expand_template(
        template = ctx.file._template,
        output = ctx.outputs.out,
        substitutions = {"%names%": json.encode(names)},
    )

pytest_main = rule(
    implementation = _pytest_main,
    attrs = {
        "main": attr.label(allow_files = True),
        "out": attr.output(mandatory = True),
        "srcs": attr.label_list(allow_files = True),
        "_template": attr.label(default = "//launcher/rules/private/launch:pytest_main.py.tpl", allow_single_file = True),
    },
)

def _with_pytest(name, attributes):
    """Declares a main file that starts pytest, and returns the attributes that then apply."""
    given = {key: value for key, value in attributes.items() if value != None}
    if "main_module" in given:
        fail("pytest = True runs files, so it can't go with main_module. Name one with main.")
    main = name + "_pytest_main.py"
    pytest_main(
        name = name + "_pytest_main",
        out = main,
        tags = ["manual"],
        visibility = ["//visibility:private"],
        **only_on_linux({"testonly": True} | {key: given[key] for key in _SHARED if key in given})
    )
    if "shard_count" in given:
        # pytest numbers the parameters that it can't name. Where they come from a set, the shards
        # agree on which is which only if they hash alike.
        given["env"] = {"PYTHONHASHSEED": "0"} | given.get("env", {})
    return given | {
        "deps": given.get("deps", []) + [Label("//launcher/rules/private:_pytest")],
        "main": main,
        "srcs": given.get("srcs", []) + [main],
    }

def gpu_py_test(name, sdks = [], allow_host = [], gpus = 0, pytest = False, **kwargs):
    """A `py_test` that runs on its SDKs.

    Args:
      name: The target's name.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      gpus: How many devices to lease for the life of the test. It sees only those.
      pytest: Whether `srcs` are plain pytest files. pytest has to be among `deps`.
      **kwargs: All of `py_test`'s attributes.
    """
    attributes = _with_pytest(name, kwargs) if pytest else kwargs
    wrap_python(py_test, _gpu_test, name, attributes, sdks, allow_host, gpus)
