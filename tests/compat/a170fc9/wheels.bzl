"""Installs wheels in the layout of rules_python's pip rules."""

def _wheels(ctx):
    pip = ["python3", "-m", "pip", "install", "--no-compile", "--no-deps", "--target=site-packages"]
    result = ctx.execute(pip + ctx.attr.requirements)
    if result.return_code:
        fail(result.stderr)
    ctx.file("BUILD.bazel", """
load("@rules_python//python:defs.bzl", "py_library")

py_library(
    name = "pkg",
    data = glob(["site-packages/**"], exclude = ["**/__pycache__/**"]),
    imports = ["site-packages"],
    visibility = ["//visibility:public"],
)
""")

wheels = repository_rule(implementation = _wheels, attrs = {"requirements": attr.string_list()})
