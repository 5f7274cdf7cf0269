"""`gpu_py_*` take what today's `py_binary` and `py_test` take."""

import json

import pytest

from support.commands import run

MAIN = """
import ctypes, json, sys, gpu_runfiles
ctypes.CDLL("libcudart.so")
audit = gpu_runfiles.audit()
print("report", json.dumps({
    "python": "%d.%d" % sys.version_info[:2],
    "isolated": sys.flags.isolated,
    "arguments": sys.argv[1:],
    "mapped": [str(path) for path in audit.vendored + audit.leaks],
}))
"""

ARGS = ["$(rootpath main.py)", "$(rootpath :tool)"]
CUDART = "@other_python//nvidia_cuda_runtime"
PROGRAM = {"srcs": ["main.py"], "main": "main.py", "deps": [CUDART], "python_version": "3.12"}
BINARIES = {
    "by_version": {"data": [":tool"], "args": ARGS},
    "by_setting": {
        "data": [":tool"],
        "args": ARGS,
        "python_version": None,
        "config_settings": {"@rules_python//python/config_settings:python_version": "3.12"},
    },
    "isolated": {"interpreter_args": ["-I"]},
    "no_site": {"interpreter_args": ["-S"]},
    "by_module": {"main": None, "main_module": "main", "imports": ["."]},
}
EVERYTHING = PROGRAM | {
    "args": ARGS,
    "config_settings": {},
    "data": [":tool", f"{CUDART}:dist_info"],
    "env": {"A": "$(rootpath :tool)"},
    "env_inherit": ["B"],
    "exec_properties": {"test.a": "b"},
    "features": [],
    "imports": ["."],
    "interpreter_args": ["-B"],
    "legacy_create_init": 0,
    "precompile": "enabled",
    "precompile_invalidation_mode": "checked_hash",
    "precompile_optimize_level": 0,
    "precompile_source_retention": "keep_source",
    "pyc_collection": "include_pyc",
    "pyi_deps": [CUDART],
    "pyi_srcs": [],
    "shard_count": 0,
    "stamp": 0,
    "target_compatible_with": [],
}


def call(rule: str, name: str, attributes: dict, form: str = "{!r}") -> str:
    given = "".join(f"{key} = {form.format(value)}, " for key, value in attributes.items())
    return f"{rule}(name = {name!r}, {given})\n"


@pytest.fixture(scope="module", autouse=True)
def targets(stack):
    build = [
        call("py_binary", "tool", {"srcs": ["tool.py"]}),
        *(call("gpu_py_binary", name, PROGRAM | more) for name, more in BINARIES.items()),
        call("gpu_py_test", "plain_values", EVERYTHING | {"exec_properties": {"cpp_link.c": "d"}}),
        call("gpu_py_test", "selected", EVERYTHING, 'select({{"//conditions:default": {!r}}})'),
    ]
    stack.package("attributes", "".join(build), main_py=MAIN, tool_py="")


def report(result) -> dict:
    found = json.loads(result.stdout.partition("report ")[2].splitlines()[0])
    (library,) = found.pop("mapped")
    assert library.endswith("/site-packages/nvidia/cu13/lib/libcudart.so.13")
    assert found.pop("python") == "3.12"
    return found


@pytest.mark.parametrize("name", ["by_version", "by_setting"])
def test_a_hub_that_has_only_the_targets_python(stack, name):
    seen = report(stack.bazel("run", f"//attributes:{name}"))
    assert seen["arguments"] == ["attributes/main.py", "attributes/tool"]


def test_cquery_takes_the_helpers_of_a_target_with_another_python(stack):
    stack.bazel("cquery", "//attributes:by_version_gpu_plan")


def test_an_isolated_interpreter_and_a_main_module(stack):
    assert report(stack.bazel("run", "//attributes:isolated"))["isolated"]
    for name in ("by_module", "no_site"):
        assert not report(stack.bazel("run", f"//attributes:{name}"))["isolated"]


@pytest.mark.parametrize("name", ["plain_values", "selected"])
def test_every_attribute(stack, name):
    seen = report(stack.bazel("test", "--test_output=all", f"//attributes:{name}"))
    assert seen["arguments"] == ["attributes/main.py", "attributes/tool"]


def test_no_attribute_of_py_test_is_left_untried(stack):
    """Fails when rules_python gains one, so that someone decides which target gets it."""
    stack.package("bare", 'py_test(name = "t", srcs = ["t.py"])\ncc_test(name = "c")')
    lines = stack.bazel("query", "--output=streamed_jsonproto", "//bare:all").stdout.splitlines()
    of_all_tests, of_python = (
        {each["name"] for each in json.loads(line)["rule"]["attribute"]} for line in lines
    )
    own = {name for name in of_python - of_all_tests if name[0] not in "$:"}
    ignored_by_rules_python = {"distribs", "srcs_version", "output_licenses"}
    assert own - {*EVERYTHING, *BINARIES["by_module"]} <= ignored_by_rules_python


def test_fetching_needs_no_python_or_tools_on_the_host(stack, tmp_path):
    module = (stack.folder / "MODULE.bazel").read_text()
    source = "{kind: pypi, packages: [nvidia-cuda-runtime-cu12==12.8.90]}"
    stack.lock(f"sdks: {{bare: {{sources: [{source}]}}}}", "--no-urls")
    sdks = 'gpu.sdks(lock = "//:gpu.lock.json")\nuse_repo(gpu, "bare")\n'
    # It is last by name, too old, and can't be had.
    older = 'python.toolchain(python_version = "3.9")\n'
    stack.write({"MODULE.bazel": module + sdks + older})
    try:
        empty = [f"--repo_env=PATH={tmp_path}", "--repository_cache="]
        stack.bazel("query", *empty, "deps(@bare, 1)")
        library = stack.repository("bare.linux-x86_64") / "lib/libcudart.so"
        assert "ELF" in run(["head", "-c4", library]).stdout
        assert stack.repository("python_3_11_host").exists()
    finally:
        stack.write({"MODULE.bazel": module})
