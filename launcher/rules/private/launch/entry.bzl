"""Writes the main file of a Python target. gpu_runfiles/_commands/entry.py has what it does."""

load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private/packages:providers.bzl", "EntryInfo")

visibility("//...")

# The entry of a target is named by this after the target's name. sitecustomize.py looks for it so.
ENTRY = "_gpu_entry.py"

_NOT_TESTS = ("__init__.py", "conftest.py")

def _main(ctx, label):
    """As for py_binary, `main` may be only the end of a source's path."""
    given = ctx.attr.main.label.name if ctx.attr.main else label.name + ".py"
    sources = [file for file in ctx.files.srcs if file.extension == "py"]
    found = [file for file in sources if file in ctx.files.main]
    if not found:
        found = [file for file in sources if runfile_name(file).endswith("/" + given)]
    if len(found) != 1:
        origin = "main = %r" % given if ctx.attr.main else "with no `main`, %s" % given
        message = "%s: %s must name one of srcs, and it names %d. Set `main` to the path of the file to run."
        fail(message % (title(label), origin, len(found)))
    return found[0]

def _what_to_run(ctx, label):
    if ctx.attr.main_module:
        return {"module": ctx.attr.main_module}
    if ctx.attr.main or not ctx.attr.pytest:
        return {"files": [runfile_name(_main(ctx, label))]}
    tests = [file for file in ctx.files.srcs if file.extension == "py" and file.basename not in _NOT_TESTS]
    if not tests:
        fail("%s: pytest = True needs a file of tests in srcs." % title(label))
    return {"files": [runfile_name(file) for file in tests]}

def _entry(ctx):
    label = ctx.label.same_package_label(ctx.label.name.removesuffix(ENTRY))
    output = ctx.actions.declare_file(ctx.label.name)
    is_linux = ctx.target_platform_has_constraint(ctx.attr._linux[platform_common.ConstraintValueInfo])

    # These two are named and not depended on, since other systems must not build them.
    plan = runfile_name(output).removesuffix(ENTRY) + ".gpu_plan"
    launcher = runfile_name(ctx.file._template).removesuffix(ctx.file._template.basename) + "launcher.zip"
    arguments = _what_to_run(ctx, label) | {
        "entry": runfile_name(output),
        "launcher": launcher,
        "plan": plan if is_linux else "",
        "runner": "pytest" if ctx.attr.pytest else "python",
    }
    keywords = ["%s=%s" % (name, json.encode(value)) for name, value in arguments.items()]
    ctx.actions.expand_template(
        template = ctx.file._template,
        output = output,
        substitutions = {"%arguments%": ", ".join(keywords)},
    )
    return [DefaultInfo(files = depset([output])), EntryInfo(target = label)]

python_entry = rule(
    implementation = _entry,
    attrs = {
        "main": attr.label(allow_files = True),
        "main_module": attr.string(),
        "pytest": attr.bool(),
        "srcs": attr.label_list(allow_files = True),
        "_linux": attr.label(default = "@platforms//os:linux"),
        "_template": attr.label(default = ":entry.py.tpl", allow_single_file = True),
    },
)
