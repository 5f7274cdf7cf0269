"""What differs between the releases of rules_python, as its public interface shows it."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_python//python:defs.bzl", "PyInfo")

visibility("//...")

# The Python rules that are built into Bazel 7 can't.
CAN_PRECOMPILE = hasattr(PyInfo(transitive_sources = depset()), "direct_pyc_files")

PRECOMPILE_FLAG = Label("@rules_python//python/config_settings:precompile") if CAN_PRECOMPILE else None

SITE_PACKAGES_FLAG = Label("@rules_python//python/config_settings:venvs_site_packages") if CAN_PRECOMPILE else None

def has_site_packages(ctx):
    """Says whether wheels are installed together, for a rule that has that flag as `_site_packages`."""
    return bool(ctx.attr._site_packages) and ctx.attr._site_packages[BuildSettingInfo].value == "yes"

def is_of_rules_python(rule):
    """Takes an aspect's `ctx.rule`. Other rule sets use the same kinds, but not this attribute."""
    own_attribute = "precompile_source_retention" if CAN_PRECOMPILE else "srcs_version"
    return rule.kind in ("py_binary", "py_library", "py_test") and hasattr(rule.attr, own_attribute)
