"""The rule of `NAME.python`."""

load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo", "PackagesInfo")

visibility("//...")

def _interpreter(ctx):
    program = ctx.attr.program
    if LaunchedInfo not in program:
        message = "%s: %s is no Python target with our entry as its `main`. %s"
        remedy = "Its py_rule has to pass `main` and `deps` on."
        fail(message % (title(ctx.label), title(program.label), remedy))
    launched = program[LaunchedInfo]
    executable = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = launched.interpreter_stub, is_executable = True)

    # The interpreter learns its imports from the program's own bootstrap.
    runfiles = ctx.runfiles([program[DefaultInfo].files_to_run.executable])
    return [
        DefaultInfo(executable = executable, runfiles = runfiles.merge(program[DefaultInfo].default_runfiles)),
        LaunchedInfo(
            interpreter_stub = None,
            label = ctx.label,
            python = launched.python,
            stub = launched.interpreter_stub,
        ),
        program[PackagesInfo],
    ]

gpu_interpreter = rule(
    implementation = _interpreter,
    attrs = {"program": attr.label(aspects = [packages_aspect])},
    executable = True,
)
