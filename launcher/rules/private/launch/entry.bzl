"""Writes the file at which a Python target's helper starts. gpu_runfiles/_commands/entry.py has why."""

load("//launcher/rules/private:files.bzl", "runfile_name", "title")

visibility("//...")

_NOT_TESTS = ("__init__.py", "conftest.py")

def _main(ctx, label):
    """As for py_binary, `main` may be only the end of a source's path."""
    given = ctx.attr.main.label.name if ctx.attr.main else ctx.attr.target + ".py"
    sources = [file for file in ctx.files.srcs if file.extension == "py"]
    found = [file for file in sources if file in ctx.files.main] or [file for file in sources if runfile_name(file).endswith("/" + given)]
    if len(found) != 1:
        origin = "main = %r" % given if ctx.attr.main else "with no `main`, %s" % given
        fail("%s: %s must name one of srcs, and it names %d. Set `main` to the path of the file to run." % (label, origin, len(found)))
    return found

def _what_to_run(ctx, label):
    if ctx.attr.main_module:
        return {"module": ctx.attr.main_module}
    if ctx.attr.main or not ctx.attr.pytest:
        return {"files": [runfile_name(file) for file in _main(ctx, label)]}
    tests = [runfile_name(file) for file in ctx.files.srcs if file.extension == "py" and file.basename not in _NOT_TESTS]
    return {"files": tests or fail("%s: pytest = True needs a file of tests in srcs." % label)}

def _entry(ctx):
    label = title(ctx.label.same_package_label(ctx.attr.target))
    output = ctx.actions.declare_file(ctx.label.name)
    is_linux = ctx.target_platform_has_constraint(ctx.attr._linux[platform_common.ConstraintValueInfo])
    arguments = _what_to_run(ctx, label) | {
        "entry": runfile_name(output),
        "label": label if is_linux else "",
        "runner": "pytest" if ctx.attr.pytest else "python",
    }
    ctx.actions.expand_template(template = ctx.file._template, output = output, substitutions = {"%arguments%": json.encode(arguments)})
    return [DefaultInfo(files = depset([output]))]

python_entry = rule(
    implementation = _entry,
    attrs = {
        "main": attr.label(allow_files = True),
        "main_module": attr.string(),
        "pytest": attr.bool(),
        "srcs": attr.label_list(allow_files = True),
        "target": attr.string(doc = "The name of the target that the user declared."),
        "_linux": attr.label(default = "@platforms//os:linux"),
        "_template": attr.label(default = ":entry.py.tpl", allow_single_file = True),
    },
)
