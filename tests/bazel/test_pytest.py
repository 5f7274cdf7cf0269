"""`gpu_py_test` with real pytest and coverage.py."""

import json
import os
import shutil
import sys
from xml.etree import ElementTree

import pytest

from support import python_targets, wheel_repositories
from support.libraries import build_library

BUILD = """
PYTEST = %s

filegroup(name = "sdk", srcs = glob(["sdk/**"]))
py_library(name = "signs", srcs = ["signs.py"])
genrule(name = "generate", outs = ["generated.py"], cmd = "echo 'def test_generated(): pass' > $@")

gpu_py_test(
    name = "many",
    srcs = ["conftest.py", "kernels.py", "generated.py", "@other//:outside.py"] + select({
        "//conditions:default": ["it's two words.py"],
    }),
    args = ["--word=from_args"],
    data = ["pytest.ini"],
    pytest = True,
    sdks = [":sdk"],
    deps = PYTEST,
)
gpu_py_test(
    name = "sharded",
    srcs = ["cases.py", "generated.py"],
    main = "cases.py",
    env = select({"//conditions:default": {"OWN": "kept"}}),
    pytest = True,
    shard_count = 3,
    deps = PYTEST,
)
gpu_py_test(name = "leased", srcs = ["kernels.py"], pytest = True, gpus = 1, deps = PYTEST)
gpu_py_test(name = "leaks", srcs = ["leaks.py"], pytest = True, sdks = [":sdk"], deps = PYTEST)
gpu_py_test(name = "plain", srcs = ["plain.py"], sdks = [":sdk"], deps = [":signs"])
gpu_py_test(
    name = "measured",
    srcs = ["measured.py"],
    pytest = True,
    sdks = [":sdk"],
    deps = PYTEST + [":signs"],
)
"""

SOURCES = {
    "p/pytest.ini": "[pytest]\npython_functions = test_* check_*\naddopts = --strict-markers",
    "p/conftest.py": "def pytest_addoption(parser): parser.addoption('--word', action='append')",
    "p/it's two words.py": "def check_spaces(): pass",
    "p/kernels.py": """
        import ctypes, pytest

        def test_sdk():
            assert ctypes.CDLL("libcudart.so").which_copy

        def test_arguments(request):
            assert request.config.getoption("word") == ["from_args", "from_flag"]

        def test_tmp_path(tmp_path):
            (tmp_path / "file").touch()

        @pytest.mark.gpu
        def test_marked():
            assert False
        """,
    "p/cases.py": """
        import os, pytest

        @pytest.mark.parametrize("pair", {(letter, 1) for letter in "abcdefghi"})
        def test_pair(pair, record_property):
            assert os.environ["OWN"] == "kept"
            record_property("letter", pair[0])
        """,
    "p/leaks.py": "import ctypes, os\ndef test_leaks(): ctypes.CDLL(os.environ['LINK'])",
    "p/signs.py": "def sign(x):\n    if x < 0:\n        return -1\n    return 1\n",
    "p/plain.py": "from p.signs import sign\nassert sign(-5) == -1",
    "p/measured.py": "from p.signs import sign\ndef test_sign(): assert sign(5) == 1",
    "other/MODULE.bazel": 'module(name = "other")',
    "other/BUILD.bazel": 'exports_files(["outside.py"])',
    "other/outside.py": "def test_outside(): pass",
}

OTHER_MODULE = """
bazel_dep(name = "other")
local_path_override(module_name = "other", path = "other")
"""

COVERAGE_BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_binary")
load("@rules_python//python:defs.bzl", "py_runtime", "py_runtime_pair")

filegroup(name = "main", srcs = ["coverage/__main__.py"], data = glob(["coverage/**"]))
py_runtime(name = "runtime", coverage_tool = ":main", interpreter_path = %s, python_version = "PY3")
py_runtime_pair(name = "pair", py3_runtime = ":runtime")
toolchain(
    name = "python",
    toolchain = ":pair",
    toolchain_type = "@rules_python//python:toolchain_type",
)
cc_binary(name = "merger", srcs = ["merger.c"])
"""


@pytest.fixture(scope="module", autouse=True)
def targets(workspace):
    wheels = wheel_repositories.unpacked(f"pytest=={pytest.__version__}").values()
    wheel_repositories.declare(workspace, wheels)
    module = (workspace.folder / "MODULE.bazel").read_text()
    workspace.write({"MODULE.bazel": module + OTHER_MODULE, **SOURCES})
    workspace.package("p", BUILD % wheel_repositories.deps(wheels))
    build_library(workspace.folder / "p/sdk/lib/libcudart.so.13", "pinned")


def elements(workspace, target: str, tag: str) -> list[ElementTree.Element]:
    reports = (workspace.folder / "bazel-testlogs/p" / target).rglob("test.xml")
    return [element for report in reports for element in ElementTree.parse(report).iter(tag)]


@pytest.mark.parametrize("strategy", ["sandboxed", "local"])
def test_all_sources_run_and_the_source_tree_is_left_alone(workspace, strategy):
    # Without a sandbox this is in a folder above the runfiles.
    workspace.write({"conftest.py": "raise RuntimeError('undeclared')"})
    before = set((workspace.folder / "p").rglob("*"))
    flags = [f"--strategy=TestRunner={strategy}", "--nocache_test_results"]
    workspace.bazel("test", *flags, "--test_arg=--word=from_flag", "//p:many")
    cases = elements(workspace, "many", "testcase")
    assert {case.get("name"): [part.tag for part in case] for case in cases} == {
        "test_sdk": [],
        "test_arguments": [],
        "test_tmp_path": [],
        "test_marked": ["skipped"],
        "test_generated": [],
        "test_outside": [],
        "check_spaces": [],
    }
    assert set((workspace.folder / "p").rglob("*")) == before


def test_shards_share_out_the_main_files_tests(workspace):
    workspace.bazel("test", "//p:sharded")
    assert [suite.get("tests") for suite in elements(workspace, "sharded", "testsuite")] == [
        "3"
    ] * 3
    letters = [each.get("value") for each in elements(workspace, "sharded", "property")]
    assert sorted(letters) == list("abcdefghi")


def test_a_filter_passes_the_targets_that_it_misses(workspace):
    workspace.bazel("test", "--test_filter=kernels.py::test_sdk", "//p:many", "//p:sharded")
    assert [case.get("name") for case in elements(workspace, "many", "testcase")] == ["test_sdk"]
    assert elements(workspace, "sharded", "testcase") == []


def test_a_marked_test_runs_where_a_gpu_is_leased(workspace):
    flags = ["--test_filter=test_marked", "--test_env=GPU_RUNFILES_DEVICES=0"]
    workspace.bazel("test", *flags, "//p:leased", fails=True)
    assert [each.get("message") for each in elements(workspace, "leased", "failure")] == [
        "assert False"
    ]


def test_a_leak_fails_the_target(workspace):
    host = workspace.folder / "p/host/libcublas.so.12"
    link = build_library(host, "host", links=["libinnocent.so"]).with_name("libinnocent.so")
    # A sandbox may have a /tmp of its own, which hides the library.
    flags = ["--strategy=TestRunner=local", f"--test_env=LINK={link}"]
    workspace.bazel("test", *flags, "//p:leaks", fails=True)
    (error,) = elements(workspace, "leaks", "error")
    assert f"p/leaks.py::test_leaks: {host}" in error.text


def test_main_module_is_refused(workspace):
    build = 'gpu_py_test(name = "t", pytest = True, srcs = ["a.py"], main_module = "a")'
    workspace.package("wrong", build)
    error = workspace.bazel("query", "//wrong:t", fails=True).stderr
    assert "can't go with main_module" in error.partition("Error in fail:")[2]


def test_coverage_measures_the_programs_code(workspace):
    (wheel,) = wheel_repositories.unpacked("coverage==7.10.7").values()
    build = COVERAGE_BUILD % json.dumps(os.path.realpath(sys.executable))
    workspace.write({"tools/BUILD.bazel": build, "tools/merger.c": python_targets.MERGER_C})
    shutil.copytree(wheel / "site-packages/coverage", workspace.folder / "tools/coverage")
    workspace.bazel(
        "coverage",
        "--extra_toolchains=//tools:python",
        "--coverage_output_generator=//tools:merger",
        "--coverage_report_generator=//tools:merger",
        "--combined_report=none",
        "//p:plain",
        "//p:measured",
    )
    for target, returns in {
        "plain": {"DA:3,1", "DA:4,0"},
        "measured": {"DA:3,0", "DA:4,1"},
    }.items():
        data = (workspace.folder / "bazel-testlogs/p" / target / "coverage.dat").read_text()
        record = data.partition("SF:p/signs.py\n")[2].partition("end_of_record")[0]
        assert returns <= set(record.splitlines()), data
