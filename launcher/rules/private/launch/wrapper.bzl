"""The rules beneath `gpu_binary` and `gpu_test`."""

load("@rules_python//python:defs.bzl", "PyInfo", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private/packages:aspect.bzl", "collect", "packages_aspect")
load("//launcher/rules/private/packages:bytecode.bzl", "PACKAGE_ATTRIBUTES")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo")
load(":launched.bzl", "TEST_ATTRIBUTES", "launch", "launch_attributes", "run_environment")

visibility("//...")

_PYTHON = Label("@rules_python//python:toolchain_type")

_EnvInfo = provider(doc = "A wrapped target's variables.", fields = ["env", "inherit"])

def _expand_env(ctx, env, data):
    return {
        name: ctx.expand_make_variables("env", ctx.expand_location(value, data), {})
        for name, value in env.items()
    }

def _env_aspect(target, ctx):
    if RunEnvironmentInfo in target:
        info = target[RunEnvironmentInfo]
        return [_EnvInfo(env = info.environment, inherit = info.inherited_environment)]

    # Bazel 7's native rules, such as sh_binary, have the attributes and not the provider.
    attributes = ctx.rule.attr
    return [_EnvInfo(
        env = _expand_env(ctx, getattr(attributes, "env", {}), getattr(attributes, "data", [])),
        inherit = getattr(attributes, "env_inherit", []),
    )]

_env_of = aspect(implementation = _env_aspect)

def _wrapper(ctx):
    wrapped, data = ctx.attr.binary, ctx.attr.data
    python = wrapped[PyRuntimeInfo] if PyRuntimeInfo in wrapped else ctx.toolchains[_PYTHON].py3_runtime
    inner = wrapped[_EnvInfo] if _EnvInfo in wrapped else _EnvInfo(env = {}, inherit = [])
    env = inner.env | _expand_env(ctx, ctx.attr.env, ctx.attr.data)
    if LaunchedInfo in wrapped and (ctx.attr.sdks or ctx.attr.allow_host):
        # buildifier: disable=print
        print("WARNING: %s: sdks and allow_host do nothing, since %s has a launcher of its own. Give them to that target." % (title(ctx.label), title(wrapped.label)))
    runfiles = ctx.runfiles(ctx.files.data).merge_all([each[DefaultInfo].default_runfiles for each in [wrapped] + data])
    return launch(ctx, collect(ctx, [wrapped], data), runfiles, python, env, PyRuntimeInfo in wrapped) + [
        run_environment(ctx, env, inner.inherit),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["binary"]),
    ] + [wrapped[provider] for provider in (PyInfo, PyRuntimeInfo) if provider in wrapped]

_ATTRIBUTES = launch_attributes() | PACKAGE_ATTRIBUTES | {
    "binary": attr.label(executable = True, cfg = "target", allow_files = True, mandatory = True, aspects = [_env_of, packages_aspect]),
    "data": attr.label_list(allow_files = True, aspects = [packages_aspect]),
    "env": attr.string_dict(),
}

gpu_binary = rule(implementation = _wrapper, attrs = _ATTRIBUTES, executable = True, toolchains = [_PYTHON])

gpu_test = rule(implementation = _wrapper, attrs = _ATTRIBUTES | TEST_ATTRIBUTES, test = True, toolchains = [_PYTHON])
