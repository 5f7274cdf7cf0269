"""`gpu_compile_commands`."""

load("@rules_python//python:defs.bzl", "py_binary")
load("//launcher/rules/private:macros.bzl", "only_on_linux", "with_tags")
load("//launcher/rules/private/compile:commands.bzl", "commands_writer")

visibility("//...")

def gpu_compile_commands(name, targets, **kwargs):
    """`bazel run` on it writes entries for clangd into `compile_commands.json`, and keeps the others.

    Args:
      name: The target's name.
      targets: Those whose sources get entries, along with those of their dependencies.
      **kwargs: The attributes that all rules have.
    """
    given = only_on_linux({"testonly": True} | kwargs | {"tags": with_tags(kwargs, "manual")})
    main = name + "_main.py"
    commands_writer(name = main, targets = targets, **(given | {"visibility": ["//visibility:private"]}))
    py_binary(
        name = name,
        srcs = [main],
        main = main,
        deps = [Label("//launcher/rules/private:_compile_commands")],
        legacy_create_init = False,
        **given
    )
