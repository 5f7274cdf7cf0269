"""What the rules have to know of Bazel and rules_python, and neither has an interface for.

tests/starlark/unofficial_test.bzl fails when one of these changes.
"""

load("@gpu_runfiles_rules_python//:api.bzl", "OWN_ATTRIBUTE")

visibility("//...")

def is_of_rules_python(rule):
    """Takes an aspect's `ctx.rule`. Other rule sets use the same names."""
    return rule.kind in ("py_binary", "py_library", "py_test", "unlaunched_program") and hasattr(rule.attr, OWN_ATTRIBUTE)

def declared_links(target, ctx):
    """Returns those of a target's outputs that `is_link` can't tell by itself, as in Bazel 7."""
    if hasattr(ctx.executable._tool, "is_symlink"):
        return []
    return [file for action in target.actions if action.mnemonic == "UnresolvedSymlink" for file in action.outputs.to_list()]

def is_link(file, declared):
    return getattr(file, "is_symlink", file in declared)
