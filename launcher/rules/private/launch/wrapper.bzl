"""The rules beneath `gpu_binary` and `gpu_test`."""

load("@rules_python//python:defs.bzl", "PyInfo", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private/compile:one_runtime.bzl", "LinkedInfo", "linked_aspect")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:bytecode.bzl", "PACKAGE_ATTRIBUTES")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo")
load(":launched.bzl", "expand_env", "launch", "launch_attributes")
load(":needs.bzl", "NEEDS_ATTRIBUTES", "from_attributes")

visibility("//...")

_PYTHON = Label("@rules_python//python:toolchain_type")

_EnvInfo = provider(doc = "A wrapped target's variables.", fields = ["env", "inherit"])

def _env_aspect(target, ctx):
    if RunEnvironmentInfo in target:
        info = target[RunEnvironmentInfo]
        return [_EnvInfo(env = info.environment, inherit = info.inherited_environment)]

    # Bazel 7's native rules, such as sh_binary, have the attributes and not the provider.
    attributes = ctx.rule.attr
    return [_EnvInfo(
        env = expand_env(ctx, getattr(attributes, "env", {}), getattr(attributes, "data", [])),
        inherit = getattr(attributes, "env_inherit", []),
    )]

_env_of = aspect(implementation = _env_aspect)

def _wrapper(ctx):
    wrapped, data = ctx.attr.binary, ctx.attr.data
    python = wrapped[PyRuntimeInfo] if PyRuntimeInfo in wrapped else ctx.toolchains[_PYTHON].py3_runtime
    inner = wrapped[_EnvInfo] if _EnvInfo in wrapped else _EnvInfo(env = {}, inherit = [])
    env = inner.env | expand_env(ctx, ctx.attr.env, ctx.attr.data)
    if LaunchedInfo in wrapped and (ctx.attr.sdks or ctx.attr.allow_host):
        message = "WARNING: %s: sdks and allow_host do nothing, since %s has a launcher of its own."
        message += " Give them to that target."

        # buildifier: disable=print
        print(message % (title(ctx.label), title(wrapped.label)))
    is_test = hasattr(ctx.attr, "gpus")
    program = struct(
        env = env,
        is_python = PyRuntimeInfo in wrapped,
        label = ctx.label,
        needs = from_attributes(ctx.attr) if is_test else None,
        runfile = runfile_name(ctx.executable.binary),
    )
    stub = ctx.actions.declare_file(ctx.label.name)
    result = launch(ctx, program, collect(ctx, [wrapped], data), python, stub)
    carried = [each[DefaultInfo].default_runfiles for each in [wrapped] + data]
    runfiles = ctx.runfiles([ctx.executable.binary] + ctx.files.data).merge_all(carried + [result.runfiles])
    return [
        DefaultInfo(executable = stub, runfiles = runfiles),
        RunEnvironmentInfo(env, inner.inherit + ctx.attr.env_inherit if is_test else []),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["binary"]),
        OutputGroupInfo(device_code = wrapped[LinkedInfo].device_code if LinkedInfo in wrapped else depset()),
        result.launched,
        result.packages,
    ] + [wrapped[provider] for provider in (PyInfo, PyRuntimeInfo) if provider in wrapped]

_ATTRIBUTES = launch_attributes() | PACKAGE_ATTRIBUTES | {
    "binary": attr.label(
        executable = True,
        cfg = "target",
        allow_files = True,
        mandatory = True,
        aspects = [_env_of, linked_aspect, packages_aspect],
    ),
}

_TEST_ATTRIBUTES = NEEDS_ATTRIBUTES | {
    "env_inherit": attr.string_list(),
    # `bazel coverage` looks for these two on the test that it runs.
    "_collect_cc_coverage": attr.label(
        default = "@bazel_tools//tools/test:collect_cc_coverage",
        executable = True,
        cfg = "exec",
    ),
    "_lcov_merger": attr.label(
        default = configuration_field(fragment = "coverage", name = "output_generator"),
        executable = True,
        cfg = "exec",
    ),
}

gpu_binary = rule(implementation = _wrapper, attrs = _ATTRIBUTES, executable = True, toolchains = [_PYTHON])

gpu_test = rule(implementation = _wrapper, attrs = _ATTRIBUTES | _TEST_ATTRIBUTES, test = True, toolchains = [_PYTHON])
