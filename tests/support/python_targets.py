"""Checks that `gpu_py_*` are Python targets, for CI's rules_python and for today's."""

import json
import os
import sys

from support.bazel import Workspace
from support.commands import run
from support.libraries import build_library
from toolbox import conda

MAIN = """
import ctypes, json, sys, __main__

if __name__ == "__main__":
    assert vars(__main__) is globals()
    folders = [entry.partition(".runfiles")[2] for entry in sys.path if entry.endswith("/kinds")]
    print(json.dumps([__file__.partition(".runfiles")[2], sys.argv[0] == __file__, folders]))
    if sys.argv[1:] == ["load"]:
        function = ctypes.CDLL("libcudart.so.13").which_copy
        function.restype = ctypes.c_char_p
        print(function().decode())
"""

BUILD = """
gpu_sdk(name = "sdk", srcs = ["lib/libcudart.so.13"])
py_library(name = "library", data = [":sdk"])
[
    rule(name = name, srcs = ["main.py"], main = "main.py", deps = [":library"],
         data = ["data.txt"], tags = ["no-gpu-launcher"] if name == "plain" else [])
    for name, rule in {"plain": py_binary, "binary": gpu_py_binary, "test": gpu_py_test}.items()
]
"""

# Chooses its targets and its files as aspect's rules_lint does.
LINT = """
def _lint(target, ctx):
    if ctx.rule.kind in ("py_binary", "py_library", "py_test") and ctx.rule.files.srcs:
        sources = [file.basename for file in ctx.rule.files.srcs if file.is_source]
        print("linted", target.label.name, *sources)
    return []

lint = aspect(_lint)
"""

# Stands in for Bazel's merger, which is a download: it only joins the raw data.
MERGER_C = r"""
#include <stdlib.h>
int main(void) { return system("cat \"$COVERAGE_DIR\"/*.dat > \"$COVERAGE_OUTPUT_FILE\""); }
"""

MACROS = """
load("@rules_python//python:defs.bzl", "py_test")

def team_test(name, team, deps = [], **kwargs):
    extra = ["//macros:logging"] if "//macros:logging" not in deps else []
    py_test(name = name, deps = deps + extra, args = [team], **kwargs)

def runner_test(name, main = None, srcs = [], **kwargs):
    py_test(name = name, main = "runner.py", srcs = srcs + ["runner.py"], **kwargs)
"""

ON_A_MACRO = """
import ctypes, subprocess, sys
import team_logging

function = ctypes.CDLL("libcudart.so.13").which_copy
function.restype = ctypes.c_char_p
assert (function(), sys.argv[1:]) == (b"pinned", ["vision"])
for env in (None, {}):
    subprocess.run([sys.executable, "-c", "import team_logging"], env=env, cwd="/", check=True)
"""

REQUIRE = "--aspects=@gpu_runfiles//:defs.bzl%require_launcher"


def with_zipper() -> str:
    """Returns a flag for building zip files. conda-forge's Bazel looks for that tool on PATH."""
    prefix = conda.prefix_with("ijar", "ijar=9.0.0")
    return f"--host_action_env=PATH={prefix}/bin:{os.environ['PATH']}"


def write(workspace: Workspace) -> None:
    build_library(workspace.folder / "kinds/lib/libcudart.so.13", "pinned")
    workspace.package("kinds", BUILD, main_py=MAIN, data_txt="", lint_bzl=LINT)


def query(workspace: Workspace, expression: str) -> list[str]:
    return sorted(workspace.bazel("query", expression).stdout.split())


def check_queries_and_aspects(workspace: Workspace) -> None:
    assert query(workspace, "kind(py_test, //kinds:*)") == ["//kinds:test"]
    assert query(workspace, "tests(//kinds:*)") == ["//kinds:test"]
    assert query(workspace, "kind(py_binary, //kinds:*)") == ["//kinds:binary", "//kinds:plain"]
    listed = " + ".join(f"labels({name}, //kinds:test)" for name in ("srcs", "deps", "data"))
    assert query(workspace, f"filter('^//', {listed})") == [
        *("//kinds:data.txt", "//kinds:library", "//kinds:main.py"),
        *("//kinds:test_gpu_entry.py", "//kinds:test_gpu_plan"),
    ]
    said = workspace.bazel(
        "build", "--aspects=//kinds:lint.bzl%lint", REQUIRE, "//kinds:all"
    ).stderr
    linted = sorted(line.partition("linted ")[2] for line in said.splitlines() if "linted " in line)
    assert linted == [f"{name} main.py" for name in ("binary", "plain", "test")]


def check_main_starts_as_in_a_py_binary(workspace: Workspace) -> None:
    workspace.bazel("build", "//kinds:all")
    plain, ours = (run([workspace.built(f"kinds/{name}")]).stdout for name in ("plain", "binary"))
    assert json.loads(ours)[:2] == ["/_main/kinds/main.py", True]
    assert ours == plain


def check_the_entry_alone_launches(workspace: Workspace) -> None:
    """With no bootstrap and no sitecustomize, as where a system's own hides ours."""
    workspace.bazel("build", "//kinds:binary")
    runfiles = workspace.built("kinds/binary.runfiles")
    (library,) = runfiles.glob("gpu_runfiles*/launcher")
    entry = runfiles / "_main/kinds/binary_gpu_entry.py"
    said = run([sys.executable, "-S", entry, "load"], env={"PYTHONPATH": library}).stdout
    assert said.splitlines()[-1] == "pinned"


def check_own_macros(workspace: Workspace) -> None:
    loads = 'load("//macros:defs.bzl", "runner_test", "team_test")\n'
    build = """
    py_library(name = "logging", srcs = ["team_logging.py"], imports = ["."])
    gpu_py_test(name = "test", srcs = ["test.py"], sdks = ["//kinds:sdk"],
                py_rule = team_test, team = "vision")
    """
    files = {"defs_bzl": MACROS, "team_logging_py": "", "test_py": ON_A_MACRO}
    workspace.package("macros", build, loads=loads, **files)
    workspace.bazel("test", REQUIRE, "//macros:test")

    refused = {
        "runner_test": "t: its py_rule did not declare a target of this name with main =",
        '"team_test"': 't: py_rule is "team_test". It takes the rule or macro itself',
    }
    for number, rule in enumerate(refused):
        build = f'gpu_py_test(name = "t", srcs = ["t.py"], py_rule = {rule})'
        workspace.package(f"bad_macros/{number}", build, loads=loads)
    said = workspace.bazel("query", "-k", "//bad_macros/...", fails=True).stderr
    assert [message for message in refused.values() if message not in said] == []
