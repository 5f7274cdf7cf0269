"""A Python target's interpreter: `NAME.python`, and what `sys.executable` needs."""

load("@gpu_runfiles_rules_python//:api.bzl", "venv_interpreter")
load("@rules_python//python:defs.bzl", "PyInfo", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "runfile_name")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo")

visibility("//...")

INTERPRETER_ATTRIBUTES = {"_pth": attr.label(default = ":interpreter.pth", allow_single_file = True)}

def describe_interpreter(ctx, program):
    """Finds how a program's interpreter gets its `deps`.

    Args:
      ctx: The context of a rule that has INTERPRETER_ATTRIBUTES.
      program: The py_binary.

    Returns:
      What the plan says of that, and the runfiles to add.
    """
    python, runtime = venv_interpreter(program), program[PyRuntimeInfo]
    version = python and runtime.interpreter_version_info
    sites = ["%s/lib/python%s.%s%s/site-packages" % (runfile_name(python).rsplit("/", 2)[0], version.major, version.minor, "t" if "t" in runtime.abi_flags else "")] if version else []
    described = {
        "imports": sites + program[PyInfo].imports.to_list() + [ctx.workspace_name],
        "in_venv": runfile_name(python) if version else "",
    }
    return described, ctx.runfiles(root_symlinks = {site + "/gpu_runfiles.pth": ctx.file._pth for site in sites})

def write_interpreter(ctx, launched, output):
    """Writes the stub that starts the interpreter of a launched Python target."""
    stub = launched[DefaultInfo].files_to_run.executable
    ctx.actions.expand_template(template = stub, output = output, substitutions = {"_gr_as=program": "_gr_as=python"}, is_executable = True)
    return output

def _interpreter(ctx):
    output = write_interpreter(ctx, ctx.attr.program, ctx.actions.declare_file(ctx.label.name))
    return [DefaultInfo(executable = output, runfiles = ctx.attr.program[DefaultInfo].default_runfiles), LaunchedInfo(has_interpreter = False, python = None)]

gpu_interpreter = rule(implementation = _interpreter, attrs = {"program": attr.label(providers = [LaunchedInfo])}, executable = True)
