"""The rules that wrap an executable in the launcher."""

load("@bazel_skylib//lib:shell.bzl", "shell")
load("@rules_python//python:defs.bzl", "PyInfo", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private:tool.bzl", "TOOL")
load("//launcher/rules/private:vendors.bzl", "DEVICE_VARIABLES")
load("//launcher/rules/private/packages:aspect.bzl", "collect", "packages_aspect", "packages_of_sdk", "with_packages")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo", "PackagesInfo")
load(":plan.bzl", "plan")

visibility("//...")

_PYTHON = Label("@rules_python//python:toolchain_type")
_PYTHON_VERSION = str(Label("@rules_python//python/config_settings:python_version"))

# Bazel clears a test's environment, and the test would then take devices that its user had hidden.
_DEVICE_VARIABLES = DEVICE_VARIABLES + ["GPU_RUNFILES_DEVICES", "GPU_RUNFILES_TESTS_PER_DEVICE"]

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

def _inherited(ctx, inner, env):
    if not hasattr(ctx.attr, "gpus"):
        return []
    return inner.inherit + ctx.attr.env_inherit + _from_the_shell(ctx, env)

def _from_the_shell(ctx, env):
    flags = ctx.configuration.test_env

    # A remote executor's devices are not those of the shell's machine.
    if not ctx.attr.gpus or flags.get("GPU_RUNFILES_DEVICES") == "":
        return []
    return [name for name in _DEVICE_VARIABLES if name not in env and name not in flags]

def _lookup_arguments(file):
    """Returns the shell words by which the stub finds a file: its name, and its manifest key."""
    name = runfile_name(file) if file else ""
    key = " " + name.replace(" ", "\\s") if " " in name else name
    return "%s %s" % (shell.quote(name), shell.quote(key))

def _wrapper(ctx):
    wrapped = ctx.attr.binary
    program = ctx.executable.binary
    python = wrapped[PyRuntimeInfo] if PyRuntimeInfo in wrapped else ctx.toolchains[_PYTHON].py3_runtime

    inner = wrapped[_EnvInfo] if _EnvInfo in wrapped else _EnvInfo(env = {}, inherit = [])
    env = inner.env | _expand_env(ctx, ctx.attr.env, ctx.attr.data)
    if LaunchedInfo in wrapped and (ctx.attr.sdks or ctx.attr.allow_host):
        # buildifier: disable=print
        print("WARNING: %s: sdks and allow_host do nothing, since %s has a launcher of its own. Give them to that target." % (title(ctx.label), title(wrapped.label)))
    data = [] if ctx.attr.location_only else ctx.attr.data
    program_runfiles = ctx.runfiles([program], transitive_files = depset(transitive = [each[DefaultInfo].files for each in data]))
    program_runfiles = program_runfiles.merge_all([each[DefaultInfo].default_runfiles for each in [wrapped] + data])

    named = [package for sdk in ctx.attr.sdks for package in packages_of_sdk(ctx, sdk)]
    reached = collect(ctx, [wrapped], data)
    loader = ctx.attr._loader[PackagesInfo].own.to_list()
    plan_file, table, inventory = plan(
        ctx,
        {"loader": loader, "nested": reached.nested.to_list(), "own": reached.own.to_list(), "sdks": named},
        reached.merges,
        {"env": env, "gpus": getattr(ctx.attr, "gpus", None), "is_python": PyRuntimeInfo in wrapped, "program": runfile_name(program)},
    )

    stub = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.expand_template(
        template = ctx.file._stub,
        output = stub,
        is_executable = True,
        substitutions = {
            "%host_interpreter%": shell.quote("" if python.interpreter else python.interpreter_path),
            "%interpreter%": _lookup_arguments(python.interpreter),
            "%launcher%": _lookup_arguments(ctx.file._launcher),
            "%plan%": shell.quote(runfile_name(plan_file)),
            "%stub%": _lookup_arguments(stub),
        },
    )
    own_runfiles = ctx.runfiles(
        [stub, plan_file, table, inventory, ctx.file._launcher, ctx.file._loader] + ([python.interpreter] if python.interpreter else []),
        transitive_files = depset(
            transitive = [each.scanned for each in named] + [python.files or depset()],
        ),
    )
    return [
        DefaultInfo(executable = stub, runfiles = program_runfiles.merge_all([own_runfiles] + [merge.runfiles for merge in reached.merges])),
        RunEnvironmentInfo(env, _inherited(ctx, inner, env)),
        LaunchedInfo(),
        with_packages(reached, named, loader + [merge.package for merge in reached.merges], ctx.attr.sdks),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["binary"]),
    ] + [wrapped[provider] for provider in (PyInfo, PyRuntimeInfo) if provider in wrapped]

def _programs_python(_settings, attr):
    """A pip hub may have wheels for no other version than the wrapped target's."""
    return {} if attr.python_version in ("", "PY2", "PY3") else {_PYTHON_VERSION: attr.python_version}

_as_for_the_program = transition(implementation = _programs_python, inputs = [], outputs = [_PYTHON_VERSION])

_ATTRIBUTES = TOOL | {
    "allow_host": attr.string_list(),
    "binary": attr.label(executable = True, cfg = "target", allow_files = True, mandatory = True, aspects = [_env_of, packages_aspect]),
    "data": attr.label_list(allow_files = True, aspects = [packages_aspect], cfg = _as_for_the_program),
    "env": attr.string_dict(),
    "sdks": attr.label_list(aspects = [packages_aspect]),
    "location_only": attr.bool(doc = "Whether `data`, `deps` and `srcs` are the wrapped target's, here only for `$(location)` in `args`."),
    "deps": attr.label_list(cfg = _as_for_the_program),
    "python_version": attr.string(),
    "srcs": attr.label_list(allow_files = True, cfg = _as_for_the_program),
    "_launcher": attr.label(default = ":launcher", allow_single_file = True),
    "_loader": attr.label(default = "//launcher:loader", allow_single_file = True, aspects = [packages_aspect]),
    "_stub": attr.label(default = ":stub.sh.tpl", allow_single_file = True),
}

gpu_binary = rule(
    implementation = _wrapper,
    attrs = _ATTRIBUTES,
    executable = True,
    toolchains = [_PYTHON],
)

gpu_test = rule(
    implementation = _wrapper,
    attrs = _ATTRIBUTES | {
        "env_inherit": attr.string_list(),
        "gpus": attr.int(),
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
    },
    test = True,
    toolchains = [_PYTHON],
)
