"""Declares the targets of `gpu_lock`."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_python//python:defs.bzl", "py_binary", "py_test")
load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private:macros.bzl", "only_on_linux")

visibility("//...")

_LOCK = "gpu.lock.json"

# Of the attributes that a test takes, those that apply to `.update` and the main files too.
_SHARED = ("compatible_with", "restricted_to", "target_compatible_with", "testonly")

def _lock_main(ctx):
    source = ctx.file.src
    if not source.is_source:
        fail("`src` is generated, and the lock is written beside it. Check it in.")
    runfile = runfile_name(source)
    arguments = {
        "again": "bazel run " + title(ctx.label.same_package_label(ctx.attr.update)),
        "path": runfile.partition("/")[2],
        "urls": ctx.attr.urls,
    }
    arguments |= {"runfile": runfile} if ctx.attr.function == "test" else {"is_external": bool(source.owner.repo_name)}
    ctx.actions.expand_template(
        template = ctx.file._template,
        output = ctx.outputs.out,
        substitutions = {"%function%": ctx.attr.function, "%arguments%": json.encode(json.encode(arguments))},
    )

lock_main = rule(
    implementation = _lock_main,
    attrs = {
        "function": attr.string(values = ["test", "update"]),
        "out": attr.output(mandatory = True),
        "src": attr.label(allow_single_file = True),
        "update": attr.string(),
        "urls": attr.bool(),
        "_template": attr.label(default = ":main.py.tpl", allow_single_file = True),
    },
)

def _lock_beside(source):
    lock = source.same_package_label(paths.join(paths.dirname(source.name), _LOCK))
    if lock != native.package_relative_label(":" + lock.name):
        return [lock]

    # So that a missing lock fails the test, which names the command, and not the build.
    return native.glob([lock.name], allow_empty = True)

def declare_lock_targets(name, src, urls, **kwargs):
    """Takes what `gpu_lock` does.

    Args:
      name: The start of both names.
      src: The gpu.yaml.
      urls: Whether the lock records addresses.
      **kwargs: The test's attributes.
    """
    source = native.package_relative_label(src)
    shared = only_on_linux({key: kwargs[key] for key in _SHARED if key in kwargs})
    programs = {}
    for function in ("test", "update"):
        main = "%s_%s_main.py" % (name, function)
        lock_main(
            name = main.removesuffix(".py"),
            function = function,
            out = main,
            src = source,
            update = name + ".update",
            urls = urls,
            tags = ["manual"],
            visibility = ["//visibility:private"],
            **shared
        )
        programs[function] = shared | dict(
            srcs = [main],
            main = main,
            deps = [Label("//launcher/rules/private:_cli")],
            legacy_create_init = False,
        )
    py_binary(
        name = name + ".update",
        tags = kwargs.get("tags"),
        visibility = kwargs.get("visibility"),
        **programs["update"]
    )
    py_test(
        name = name + "_test",
        data = [source] + _lock_beside(source),
        **({"size": "small"} | kwargs | programs["test"])
    )
