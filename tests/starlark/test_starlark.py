"""Runs the unit and analysis tests in this folder."""


def test_starlark(workspace):
    workspace.bazel("test", "@gpu_runfiles//tests/starlark/...")
