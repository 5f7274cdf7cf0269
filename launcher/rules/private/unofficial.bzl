"""What the rules have to know of Bazel, and it has no interface for.

tests/starlark/unofficial_test.bzl fails when one of these changes.
"""

visibility("//...")

def declared_links(target, ctx):
    """Returns those of a target's outputs that `is_link` can't tell by itself, as in Bazel 7.

    Args:
      target: The one that an aspect visits.
      ctx: The aspect's context.

    Returns:
      A list of File.
    """
    if hasattr(ctx.executable._tool, "is_symlink"):
        return []
    actions = [each for each in target.actions if each.mnemonic == "UnresolvedSymlink"]
    return [file for action in actions for file in action.outputs.to_list()]

def is_link(file, declared):
    return getattr(file, "is_symlink", file in declared)

def is_for_a_tool(ctx):
    """Says whether a target is built to run in an action. Only the name of its output folder shows that."""
    return "-exec" in ctx.bin_dir.path
