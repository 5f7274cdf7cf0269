"""Wheels and the standard library come compiled, for each program's own Python."""

import re

import pytest

from support.current_stack import OTHER_PYTHON, SETTING
from support.portable_targets import logged

BUILD = f"""
gpu_py_test(name = "test", srcs = ["test.py"], deps = ["@pip//numpy"],
            env = {{"PYTHONVERBOSE": "1"}})
gpu_py_test(name = "second", srcs = ["test.py"], main = "test.py", deps = ["@pip//numpy"])
gpu_py_test(name = "newer", srcs = ["newer.py"], python_version = "{OTHER_PYTHON}")
"""
NEWER = """
import asyncio, os
assert os.path.exists(asyncio.__cached__) and ".runfiles/" in asyncio.__cached__
"""


@pytest.fixture(autouse=True)
def package(stack):
    stack.package("bytecode", BUILD, test_py="import asyncio, numpy", newer_py=NEWER)


@pytest.mark.parametrize("bootstrap", ["system_python", "script"])
def test_a_sandboxed_test_compiles_no_wheel_and_no_standard_module(stack, bootstrap):
    flags = [f"{SETTING}bootstrap_impl={bootstrap}", "--test_output=all"]
    said = stack.bazel("test", *flags, "//bytecode:test", "//bytecode:newer").stdout
    loaded = re.findall(r"# code object from '?(.*/(?:asyncio|numpy)/.*?)'?$", said, re.MULTILINE)
    assert len(loaded) > 50
    assert [path for path in loaded if not path.endswith(".pyc")] == []


def test_no_edit_and_no_further_program_compiles_a_wheel_again(stack):
    stack.bazel("build", "//bytecode:test")
    stack.write({"bytecode/test.py": "import numpy  # edited"})
    log = logged(stack, "build", "//bytecode:test", "//bytecode:second")
    assert {entry["mnemonic"] for entry in log} & {"GpuBytecode", "GpuPlan"} == {"GpuPlan"}


def test_rules_pythons_own_precompiling_can_be_forced(stack):
    stack.package("forced", 'gpu_py_test(name = "test", srcs = ["test.py"])', test_py="pass")
    stack.bazel("test", f"{SETTING}precompile=force_enabled", "//forced:test")


@pytest.mark.parametrize(
    ("flag", "collection"),
    [("enabled", "inherit"), ("force_enabled", "disabled"), ("auto", "include_pyc")],
)
def test_rules_pythons_own_bytecode_takes_the_place_of_ours(stack, flag, collection):
    """Bazel 7 can't make runfiles that have both."""
    stack.package(
        "theirs",
        f"""
        gpu_py_binary(name = "main", srcs = ["main.py"], deps = ["@pip//iniconfig"],
                      pyc_collection = "{collection}")
        gpu_release(name = "dist", binary = ":main")
        """,
        main_py="",
    )
    stack.bazel("build", f"{SETTING}precompile={flag}", "//theirs:main", "//theirs:dist.tar")
    manifest = stack.built("theirs/main.runfiles_manifest").read_text()
    assert re.search(r"/iniconfig/__pycache__/__init__\S+pyc ", manifest)
    assert "/iniconfig/__pycache__ " not in manifest
