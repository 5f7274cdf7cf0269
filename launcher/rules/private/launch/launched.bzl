"""Gives a program its plan, its stubs and all else that the launcher needs among the runfiles."""

load("//launcher/rules/private:files.bzl", "runfile_name")
load("//launcher/rules/private:rules_python.bzl", "SITE_PACKAGES_FLAG")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect", "packages_of_sdk")
load("//launcher/rules/private/packages:bytecode.bzl", "bytecode_runfiles")
load("//launcher/rules/private/packages:collect.bzl", "with_launcher")
load("//launcher/rules/private/packages:package.bzl", "interpreter_packages")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo", "PackagesInfo")
load(":plan.bzl", "plan")

visibility("//...")

def launch_attributes(needed = lambda label: label):
    """Returns those of a rule that calls `launch`. `needed` makes a default of each label that it needs."""
    return {
        "allow_host": attr.string_list(),
        "data": attr.label_list(allow_files = True, aspects = [packages_aspect]),
        "env": attr.string_dict(),
        "sdks": attr.label_list(aspects = [packages_aspect]),
        "_compilers": attr.label(default = needed(Label("//launcher:compilers"))),
        "_launcher": attr.label(default = needed(Label(":launcher.zip")), allow_single_file = True),
        "_loader": attr.label(
            default = needed(Label("//launcher:loader")),
            allow_single_file = True,
            aspects = [packages_aspect],
        ),
        "_site": attr.label(default = needed(Label(":site.zip")), allow_single_file = True),
        "_site_packages": attr.label(default = SITE_PACKAGES_FLAG),
        "_stub": attr.label(default = needed(Label("//launcher:stub")), allow_single_file = True),
        "_tool": attr.label(default = needed(Label("//launcher/rules/private:tool")), executable = True, cfg = "exec"),
    }

def expand_env(ctx, env, targets):
    """Expands `$(location)` of these targets and Make variables, as Bazel does in `env`."""

    def expand(text):
        return ctx.expand_make_variables("env", ctx.expand_location(text, targets), {})

    def expand_around_escapes(value):
        return "$".join([expand(part) for part in value.split("$$")])

    return {name: expand_around_escapes(value) for name, value in env.items()}

def launch(ctx, program, reached, python, stub, interpreter_stub = None):
    """Declares the plan and the stubs.

    Args:
      ctx: The context of a rule that has `launch_attributes`.
      program: Its `label`, its executable's `runfile`, its `env`, a test's `needs` or None, and whether it `is_python`.
      reached: The PackagesInfo of all but its `sdks`.
      python: The PyRuntimeInfo that runs the launcher, and a Python program too.
      stub: The File to write the stub to that starts the program.
      interpreter_stub: For a Python target, the same for `NAME.python`.

    Returns:
      The `runfiles` to add, and the program's `launched` and `packages`, which are providers.
    """
    named = [package for sdk in ctx.attr.sdks for package in packages_of_sdk(ctx, sdk)]
    loader = ctx.attr._loader[PackagesInfo].own.to_list()
    launchers_python = runfile_name(python.interpreter) if python.interpreter else python.interpreter_path
    planned = plan(ctx, program, named, reached, loader, launchers_python, stub, interpreter_stub)

    files = [ctx.file._launcher, ctx.file._loader, ctx.file._site] + ctx.files._compilers
    files += [file for _, file in planned.outputs if file != interpreter_stub]
    files += [python.interpreter] if python.interpreter else []
    of_packages = [each.scanned for each in named] + [merge.package.files for merge in reached.merges]
    runfiles = ctx.runfiles(files, transitive_files = depset(transitive = of_packages + [python.files or depset()]))

    added = [] if program.is_python else interpreter_packages(ctx, python)
    compiled = reached.nested.to_list() + (reached.own.to_list() if program.is_python else added)

    # Bazel 7 fails where runfiles have both a folder and a file in it.
    if reached.is_precompiled or not program.is_python:
        compiled = [each for each in compiled if each.kind == "interpreter"]
    launched = LaunchedInfo(
        interpreter_stub = interpreter_stub,
        label = program.label,
        python = python if program.is_python else None,
        stub = stub,
    )
    last = loader + [merge.package for merge in reached.merges] + added
    return struct(
        launched = launched,
        packages = with_launcher(reached, named, last, ctx.attr.sdks, planned, launched),
        runfiles = runfiles.merge_all(bytecode_runfiles(ctx, compiled)),
    )
