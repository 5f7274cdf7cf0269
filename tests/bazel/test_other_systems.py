"""On macOS and Windows, targets with SDKs or GPUs are skipped, and other Python ones are plain.

Bazel runs on Linux here, and is told that the target platform, or the host too, is another.
"""

import re
import socket
from urllib.parse import urlsplit

import pytest

from support.packages import publish_wheel
from support.server import serve

PLATFORMS = """
[
    platform(name = os, constraint_values = ["@platforms//os:" + os, "@platforms//cpu:" + cpu])
    for os, cpu in [("macos", "aarch64"), ("windows", "x86_64"), ("linux", "aarch64")]
]
"""

BUILD = """
py_library(name = "plain", srcs = ["main.py"], deps = ["@gpu_runfiles//:lib"])

filegroup(name = "holds_an_sdk", srcs = ["@cuda"])
gpu_py_binary(name = "program", sdks = ["@cuda"], srcs = ["main.py"], main = "main.py")
gpu_py_test(name = "main", sdks = ["@cuda//:cublas"], gpus = 1, srcs = ["main.py"])
gpu_py_test(name = "with_pytest", srcs = ["main.py"], sdks = ["@cuda"], pytest = True)
gpu_binary(name = "tool", binary = "//c:test", sdks = ["@cuda"], testonly = True)
gpu_test(name = "tool_test", test = "//c:test", sdks = ["@cuda"], gpus = 2)
gpu_release(name = "dist", binary = ":program")
"""
TESTS = {"main", "with_pytest", "tool_test"}

# The constraints that the macros add, written by a user too.
OWN_CONSTRAINTS = """
LINUX = ["@platforms//os:linux"]
SELECTED = select({LINUX[0]: [], "//conditions:default": ["@platforms//:incompatible"]})
gpu_py_test(name = "listed", srcs = ["main.py"], pytest = True, target_compatible_with = LINUX)
gpu_py_test(name = "selected", srcs = ["selected.py"], gpus = 1, target_compatible_with = SELECTED)
gpu_release(name = "dist", binary = "//gpu:program", target_compatible_with = LINUX)
"""


@pytest.fixture(scope="module", autouse=True)
def locked_sdk_with_no_server(workspace, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("index")) as site:
        publish_wheel(
            site.folder, "nvidia-cublas", "13.0", {"nvidia/cu13/lib/libcublas.so.13": b""}
        )
        source = f"{{kind: pypi, url: '{site.url}', packages: [nvidia-cublas]}}"
        workspace.lock(f"sdks: {{cuda: {{sources: [{source}]}}}}")
    workspace.package("platforms", PLATFORMS)
    workspace.package("gpu", BUILD, main_py="")
    workspace.package(
        "c", 'cc_test(name = "test", srcs = ["test.c"], tags = ["manual"])', test_c=""
    )
    workspace.package("own", OWN_CONSTRAINTS, main_py="", selected_py="")
    no_c_toolchain = "common --repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1"
    with socket.socket() as port, workspace.configured(no_c_toolchain):
        # Bound and not listening: connections are refused, and no other server can take the port.
        port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port.bind(("127.0.0.1", urlsplit(site.url).port))
        yield


def on(system: str, *flags: str) -> list[str]:
    return [f"--{flag}=//platforms:{system}" for flag in flags or ["platforms", "host_platform"]]


@pytest.mark.parametrize(
    "flags",
    [on("macos"), on("windows"), on("macos", "platforms")],
    ids=["macos", "windows", "cross"],
)
def test_gpu_targets_are_skipped_and_nothing_is_fetched(workspace, flags):
    built = workspace.bazel("build", "//...", "--show_result=99", *flags).stderr
    assert re.findall(r"Target //gpu:(\w+) up-to-date", built) == ["plain"]

    tested = workspace.bazel("test", "//...", *flags).stdout
    assert set(re.findall(r"//\w+:(\w+) +SKIPPED", tested)) == TESTS | {"listed", "selected"}

    # Unlike build, cquery takes in the private targets, which are tagged manual.
    workspace.bazel("cquery", "//gpu:*", *flags)
    assert not list((workspace.output_base / "external").glob("*archive_*"))


def test_a_release_file_that_is_asked_for_is_incompatible(workspace):
    files = [f"//gpu:dist.{ending}" for ending in ("tar", "sdk.tar", "app.tar", "cdx.json")]
    message = workspace.bazel("build", "-k", *files, *on("macos", "platforms"), fails=True).stderr
    assert set(re.findall(r"Target (\S+) is incompatible", message)) == set(files)
    assert "os:linux" in message


def test_a_linux_platform_that_the_lock_lacks_is_an_error(workspace):
    result = workspace.bazel("build", "//gpu:holds_an_sdk", *on("linux", "platforms"), fails=True)
    assert "has no cuda for the target platform. Add that to `platforms`" in result.stderr


def test_a_python_target_with_no_sdk_is_plain(workspace):
    build = """
    SDKS = select({"@platforms//os:linux": ["@cuda"], "//conditions:default": []})
    gpu_py_binary(name = "main", srcs = ["main.py"], sdks = SDKS, tags = ["manual"])
    gpu_py_test(name = "test", srcs = ["main.py"], main = "main.py", tags = ["manual"])
    """
    main = """
        import os, gpu_runfiles
        assert "LD_AUDIT" not in os.environ and gpu_runfiles.environ() == {}
        print("plain", gpu_runfiles.audit().leaks)
    """
    workspace.package("portable", build, main_py=main)
    # A py_binary asks for a C++ toolchain, and never runs it.
    flags = [*on("macos"), "--extra_toolchains=@gpu_runfiles//tests/starlark:arm_toolchain"]
    assert workspace.bazel("run", "//portable:main", *flags).stdout == "plain []\n"
    workspace.bazel("test", "//portable:test", *flags)
    assert not list((workspace.output_base / "external").glob("*archive_*"))
