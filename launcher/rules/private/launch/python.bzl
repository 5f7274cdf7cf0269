"""The rules beneath `gpu_py_binary` and `gpu_py_test`.

They have the names, attributes and configuration of rules_python's, so queries and aspects take them
for those. The Python program itself is a helper target, whose providers they pass on.
"""

load("@gpu_runfiles_rules_python//:api.bzl", "PROVIDERS", "rule_arguments")
load("@rules_python//python:defs.bzl", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:providers.bzl", "PackagesInfo")
load(":interpreter.bzl", "INTERPRETER_ATTRIBUTES", "describe_interpreter")
load(":launched.bzl", "TEST_ATTRIBUTES", "launch", "launch_attributes", "run_environment")

visibility("//...")

def _plain(ctx, default, sources):
    """Off Linux the target is the program under another name. Windows has several such files."""
    if ctx.attr.sdks:
        fail("%s: `sdks` work only on Linux. Make its select() empty for other systems, or skip the target with target_compatible_with." % title(ctx.label))
    stem = ctx.attr.plain[0].label.name.rpartition("/")[2]
    links = {}
    for file in [each for each in default.files.to_list() if each not in sources]:
        links[file] = ctx.actions.declare_file(ctx.label.name + file.basename.removeprefix(stem))
        ctx.actions.symlink(output = links[file], target_file = file, is_executable = file == default.files_to_run.executable)
    return [DefaultInfo(executable = links[default.files_to_run.executable], files = depset(links.values() + sources), runfiles = default.default_runfiles)]

def _python(ctx):
    program = ctx.attr.binary or ctx.attr.plain[0]
    default = program[DefaultInfo]
    run = program[RunEnvironmentInfo] if RunEnvironmentInfo in program else RunEnvironmentInfo()

    # The others are the helper's executable and its main file, which only make sense together.
    sources = [file for file in default.files.to_list() if not file.basename.startswith(program.label.name.rpartition("/")[2])]
    if ctx.attr.binary:
        interpreter, more = describe_interpreter(ctx, program)
        providers = launch(ctx, program[PackagesInfo], default.default_runfiles.merge(more), program[PyRuntimeInfo], run.environment, True, sources, interpreter)
    else:
        providers = _plain(ctx, default, sources)

    # Bazel's own groups would have the helper's runfiles built as well.
    groups = program[OutputGroupInfo]
    return providers + [program[provider] for provider in PROVIDERS if provider in program] + [
        OutputGroupInfo(**{name: groups[name] for name in groups if not name.startswith("_")}),
        run_environment(ctx, run.environment, run.inherited_environment),
        coverage_common.instrumented_files_info(ctx, source_attributes = ["srcs"], dependency_attributes = ["deps", "data"], extensions = ["py"]),
    ]

def _on_linux(label):
    """A plain target must not fetch or build what a launcher needs. Bazel passes the attribute."""
    return lambda plain: None if plain else label

_ATTRIBUTES = launch_attributes(_on_linux) | INTERPRETER_ATTRIBUTES | {
    "binary": attr.label(doc = "The program, on Linux.", executable = True, cfg = "target", aspects = [packages_aspect]),
    "plain": attr.label_list(doc = "The program, on other systems."),
}

py_binary = rule(implementation = _python, executable = True, **rule_arguments(_ATTRIBUTES))

py_test = rule(implementation = _python, test = True, **rule_arguments(_ATTRIBUTES | TEST_ATTRIBUTES, is_test = True))
