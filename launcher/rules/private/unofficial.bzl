"""What the rules have to know of Bazel, and it has no interface for.

tests/starlark/unofficial_test.bzl fails when one of these changes.
"""

visibility("//...")

def declared_links(target, ctx):
    """Returns those of a target's outputs that `is_link` can't tell by itself, as in Bazel 7."""
    if hasattr(ctx.executable._tool, "is_symlink"):
        return []
    return [file for action in target.actions if action.mnemonic == "UnresolvedSymlink" for file in action.outputs.to_list()]

def is_link(file, declared):
    return getattr(file, "is_symlink", file in declared)

def is_for_a_tool(ctx):
    """Says whether a target is built to run in an action. Only the name of its output folder shows that."""
    return "-exec" in ctx.bin_dir.path
