"""The private target that gives a Python target its plan, its SDKs and its wheels' bytecode.

It is among that target's `deps`, so it has the same configuration, whichever rule that is.
"""

load("@rules_python//python:defs.bzl", "PyInfo")
load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect", "precompiles_wheels")
load("//launcher/rules/private/packages:bytecode.bzl", "ToolchainPythonInfo")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load("//launcher/rules/private/packages:package.bzl", "interpreter_packages")
load(":launched.bzl", "expand_env", "launch", "launch_attributes")
load(":needs.bzl", "NEEDS_ATTRIBUTES", "from_attributes")

visibility("//...")

# The target is named by this after the Python target's name.
PLAN = "_gpu_plan"

_PYTHON_VERSION = str(Label("@rules_python//python/config_settings:python_version"))

def _python_plan(ctx):
    label = ctx.label.same_package_label(ctx.label.name.removesuffix(PLAN))
    if not ctx.attr.is_linux:
        if ctx.attr.sdks:
            remedy = "Make its select() empty for other systems, or skip the target with target_compatible_with."
            fail("%s: `sdks` work only on Linux. %s" % (title(label), remedy))
        return [PyInfo(transitive_sources = depset())]

    toolchain = ctx.attr._python[ToolchainPythonInfo]
    if not toolchain.runtime:
        fail("%s: no Python toolchain fits it. Register one for its python_version and platform." % title(label))
    reached = collect(
        ctx,
        ctx.attr.deps,
        ctx.attr.sources + ctx.attr.data,
        packages = interpreter_packages(ctx, toolchain.runtime),
        files = toolchain.gpu_files,
        is_precompiled = precompiles_wheels(ctx, ctx.attr.pyc_collection),
    )
    stub = ctx.actions.declare_file(label.name + ".gpu_stub")
    program = struct(
        env = expand_env(ctx, ctx.attr.env, ctx.attr.sources + ctx.attr.data),
        is_python = True,
        label = label,
        needs = from_attributes(ctx.attr) if ctx.attr.is_test else None,
        runfile = runfile_name(stub).removesuffix(".gpu_stub"),
    )
    interpreter_stub = ctx.actions.declare_file(label.name + ".python.gpu_stub")
    result = launch(ctx, program, reached, toolchain.runtime, stub, interpreter_stub)

    # The sitecustomize in this folder launches before the entry does, where nothing hides it.
    site = runfile_name(ctx.file._loader).rpartition("/")[0] + "/_launch/site"
    return [
        DefaultInfo(runfiles = result.runfiles),
        PyInfo(imports = depset([site]), transitive_sources = depset()),
        result.packages,
    ]

def _on_linux(label):
    """A plain target must not fetch or build what a launcher needs. Bazel passes the attribute."""
    return lambda is_linux: label if is_linux else None

_ATTRIBUTES = launch_attributes(_on_linux) | NEEDS_ATTRIBUTES | {
    "deps": attr.label_list(allow_files = True, aspects = [packages_aspect]),
    "is_linux": attr.bool(),
    "is_test": attr.bool(),
    "pyc_collection": attr.string(default = "inherit"),
    "sources": attr.label_list(
        doc = "Linters would check these again under the name `srcs`.",
        allow_files = True,
        aspects = [packages_aspect],
    ),
    "_python": attr.label(default = _on_linux(Label("//launcher/rules/private/packages:python"))),
}

python_plan = rule(implementation = _python_plan, attrs = _ATTRIBUTES)

def _for_version(settings, attr):
    is_given = attr.python_version not in ("", "PY2", "PY3")
    return {_PYTHON_VERSION: attr.python_version if is_given else settings[_PYTHON_VERSION]}

# `cquery //...` also analyses this target by itself, and `deps` may exist for only one version.
python_plan_for_version = rule(
    implementation = _python_plan,
    attrs = _ATTRIBUTES | {"python_version": attr.string()},
    cfg = transition(implementation = _for_version, inputs = [_PYTHON_VERSION], outputs = [_PYTHON_VERSION]),
)
