"""Puts the launcher in front of an executable, for the rules that wrap one."""

load("@bazel_skylib//lib:shell.bzl", "shell")
load("//launcher/rules/private:files.bzl", "runfile_name")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect", "packages_of_sdk", "with_packages")
load("//launcher/rules/private/packages:bytecode.bzl", "bytecode_runfiles")
load("//launcher/rules/private/packages:package.bzl", "interpreter_packages")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo", "PackagesInfo")
load(":devices.bzl", "device_claim", "device_variables")
load(":plan.bzl", "plan")

visibility("//...")

def launch_attributes(needed = lambda label: label):
    """Returns those of a rule that calls `launch`. `needed` makes a default of each label that it needs."""
    return {
        "allow_host": attr.string_list(),
        "sdks": attr.label_list(aspects = [packages_aspect]),
        "_compilers": attr.label(default = needed(Label("//launcher:compilers"))),
        "_launcher": attr.label(default = needed(Label(":launcher.zip")), allow_single_file = True),
        "_loader": attr.label(default = needed(Label("//launcher:loader")), allow_single_file = True, aspects = [packages_aspect]),
        "_site": attr.label(default = needed(Label(":site.zip")), allow_single_file = True),
        "_stub": attr.label(default = ":stub.sh.tpl", allow_single_file = True),
        "_tool": attr.label(default = needed(Label("//launcher/rules/private:tool")), executable = True, cfg = "exec"),
    }

TEST_ATTRIBUTES = {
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
}

def _lookup_arguments(file):
    """Returns the shell words by which the stub finds a file: its name, and its manifest key."""
    name = runfile_name(file) if file else ""
    key = " " + name.replace(" ", "\\s") if " " in name else name
    return "%s %s" % (shell.quote(name), shell.quote(key))

def run_environment(ctx, env, inherited):
    """Returns the RunEnvironmentInfo of a wrapper, given what the wrapped target inherits."""
    is_test = hasattr(ctx.attr, "gpus")
    return RunEnvironmentInfo(env, inherited + ctx.attr.env_inherit + device_variables(ctx, env) if is_test else [])

def launch(ctx, reached, runfiles, python, env, is_python, files = [], interpreter = None):
    """Declares the stub and the plan.

    Args:
      ctx: The context of a rule that has `launch_attributes`, and the executable as `binary`.
      reached: The PackagesInfo of all but its `sdks`.
      runfiles: Those of the executable, and of `data`.
      python: The PyRuntimeInfo that runs the launcher.
      env: The target's variables.
      is_python: Whether the program runs on that Python too.
      files: Its default outputs besides the stub.
      interpreter: For a Python target, what the plan says of its interpreter.

    Returns:
      A list of providers.
    """
    program = ctx.executable.binary
    named = [package for sdk in ctx.attr.sdks for package in packages_of_sdk(ctx, sdk)]
    loader = ctx.attr._loader[PackagesInfo].own.to_list()
    target = {"env": env, "gpus": getattr(ctx.attr, "gpus", None), "interpreter": interpreter, "is_python": is_python, "program": runfile_name(program)}
    stub = ctx.actions.declare_file(ctx.label.name)
    planned = plan(ctx, named, reached, loader, stub, target)
    plan_files = [file for _, file in planned.outputs]
    ctx.actions.expand_template(
        template = ctx.file._stub,
        output = stub,
        is_executable = True,
        substitutions = {
            "%host_interpreter%": shell.quote("" if python.interpreter else python.interpreter_path),
            "%interpreter%": _lookup_arguments(python.interpreter),
            "%launcher%": _lookup_arguments(ctx.file._launcher),
            "%plan%": shell.quote(runfile_name(plan_files[0])),
            "%stub%": _lookup_arguments(stub),
        },
    )
    own_runfiles = ctx.runfiles(
        [program, stub, ctx.file._launcher, ctx.file._loader, ctx.file._site] + ctx.files._compilers + plan_files + ([python.interpreter] if python.interpreter else []),
        transitive_files = depset(transitive = [each.scanned for each in named] + [python.files or depset()]),
    )
    launchers_python = [] if is_python else interpreter_packages(ctx, python)
    packages = reached.nested.to_list() + (reached.own.to_list() if is_python else launchers_python)

    # Bazel 7 fails where runfiles have both a folder and a file in it.
    bytecode = bytecode_runfiles(ctx, packages if is_python and not reached.is_precompiled else [each for each in packages if each.kind == "interpreter"])
    return [
        DefaultInfo(executable = stub, files = depset([stub] + files), runfiles = runfiles.merge_all([own_runfiles] + bytecode + [merge.runfiles for merge in reached.merges])),
        LaunchedInfo(has_interpreter = bool(interpreter), python = python if is_python else None),
        with_packages(reached, named, loader + [merge.package for merge in reached.merges] + launchers_python, ctx.attr.sdks, planned),
    ] + device_claim(ctx, env)
