"""Checks that `gpu_py_*` are Python targets, for CI's rules_python and for today's."""

import json

from support.bazel import Workspace
from support.commands import refusal, run
from support.libraries import build_library

MAIN = """
import json, sys, __main__

if __name__ == "__main__":
    assert vars(__main__) is globals()
    folders = [entry.partition(".runfiles")[2] for entry in sys.path if entry.endswith("/kinds")]
    print(json.dumps([__file__.partition(".runfiles")[2], sys.argv[0] == __file__, folders]))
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

# Chooses its targets as aspect's rules_lint does.
LINT = """
def _lint(target, ctx):
    if ctx.rule.kind in ("py_binary", "py_library", "py_test") and ctx.rule.files.srcs:
        print("linted", target.label.name, *[file.basename for file in ctx.rule.files.srcs])
    return []

lint = aspect(_lint)
"""

# Stands in for Bazel's merger, which is a download: it only joins the raw data.
MERGER_C = r"""
#include <stdlib.h>
int main(void) { return system("cat \"$COVERAGE_DIR\"/*.dat > \"$COVERAGE_OUTPUT_FILE\""); }
"""

REQUIRE = "--aspects=@gpu_runfiles//:defs.bzl%require_launcher"


def write(workspace: Workspace) -> None:
    build_library(workspace.folder / "kinds/lib/libcudart.so.13", "pinned")
    workspace.package("kinds", BUILD, main_py=MAIN, data_txt="", lint_bzl=LINT)


def query(workspace: Workspace, expression: str) -> list[str]:
    return sorted(workspace.bazel("query", expression).stdout.split())


def check_queries_and_aspects(workspace: Workspace) -> None:
    assert query(workspace, "kind(py_test, //kinds:*)") == ["//kinds:test"]
    assert query(workspace, "tests(//kinds:*)") == ["//kinds:test"]
    assert "//kinds:binary" in query(workspace, 'kind("^py_binary rule$", //kinds:*)')
    listed = " + ".join(f"labels({name}, //kinds:test)" for name in ("srcs", "deps", "data"))
    assert query(workspace, f"filter('^//', {listed})") == [
        *("//kinds:data.txt", "//kinds:library", "//kinds:main.py")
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


def check_no_helper_runs_the_program(workspace: Workspace) -> None:
    everything = query(workspace, "kind(rule, //kinds:*)")
    helpers = set(everything) - set(query(workspace, "visible(//:BUILD.bazel, //kinds:*)"))
    workspace.bazel("build", "//kinds:all", *helpers)
    programs = [label.partition(":")[2] for label in helpers if not label.endswith(".py")]
    assert len(programs) == 2
    for name in programs:
        message = refusal([workspace.built(f"kinds/{name}")])
        assert f"//kinds:{name.partition('_')[0]} was started with no launcher" in message
