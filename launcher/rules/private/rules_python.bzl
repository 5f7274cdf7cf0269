"""What differs between the releases of rules_python, as its public interface shows it."""

load("@rules_python//python:defs.bzl", "PyInfo")

visibility("//...")

# The Python rules that are built into Bazel 7 can't.
CAN_PRECOMPILE = hasattr(PyInfo(transitive_sources = depset()), "direct_pyc_files")

PRECOMPILE_FLAG = Label("@rules_python//python/config_settings:precompile") if CAN_PRECOMPILE else None

def is_of_rules_python(rule):
    """Takes an aspect's `ctx.rule`. Other rule sets use the same kinds, but not this attribute."""
    own_attribute = "precompile_source_retention" if CAN_PRECOMPILE else "srcs_version"
    return rule.kind in ("py_binary", "py_library", "py_test") and hasattr(rule.attr, own_attribute)
