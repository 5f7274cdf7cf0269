"""Targets for a shared cache or a remote executor to build, and the log of how it went."""

import json
from pathlib import Path

from support import wheel_repositories
from support.bazel import Workspace
from support.commands import REPOSITORY

CUDART = "nvidia-cuda-runtime==13.0.96"
NVRTC = "nvidia-cuda-nvrtc==13.0.88"

BUILD = """
[
    gpu_py_test(
        name = name,
        srcs = ["report.py"],
        main = "report.py",
        sdks = sdks,
        deps = deps,
        gpus = 1,
        exec_properties = {{"test.Pool": "gpu"}},
    )
    for name, sdks, deps in [("locked", ["@cuda"], []), ("wheels", [], {wheels})]
]
gpu_py_test(
    name = "unprefixed", srcs = ["report.py"], main = "report.py",
    exec_properties = {{"Pool": "gpu"}},
)
gpu_py_binary(name = "both", srcs = ["report.py"], main = "report.py", sdks = ["@cuda"],
              deps = {wheels})
gpu_release(name = "dist", binary = ":both")
"""

REPORT_PY = """
import ctypes, json, os, sys

version = ctypes.c_int()
for name in ("libcudart.so", "libcudart.so.13", os.environ["CUDA_HOME"] + "/lib64/libcudart.so"):
    ctypes.CDLL(name).cudaRuntimeGetVersion(ctypes.byref(version))
mapped = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
print("report", json.dumps({
    "version": version.value,
    "mapped": [path for path in mapped if "libcudart" in os.path.basename(path)],
    "root": os.environ["CUDA_HOME"],
    "headers": os.listdir(os.environ["CUDA_HOME"] + "/include"),
    "devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
    "reachable": list(filter(os.path.exists, sys.argv[1:])),
}))
"""

TESTS = ["//p:locked", "//p:wheels"]
BUILD_ACTIONS = ["Genrule", "GpuLoader", "GpuPlan", "GpuScan"]


def write_tests(workspace: Workspace, *requirements: str, module: Path = REPOSITORY) -> None:
    """Writes one test on a locked SDK and one on wheels, both made of `requirements`."""
    source = {"kind": "pypi", "packages": requirements}
    workspace.lock(json.dumps({"sdks": {"cuda": {"sources": [source]}}}))
    wheels = wheel_repositories.unpacked(*requirements).values()
    wheel_repositories.declare(
        workspace, wheels, more='gpu.sdks(lock = "//:gpu.lock.json")\nuse_repo(gpu, "cuda")\n'
    )
    text = (workspace.folder / "MODULE.bazel").read_text()
    workspace.write({"MODULE.bazel": text.replace(f'"{REPOSITORY}"', f'"{module}"')})
    workspace.package(
        "p", BUILD.format(wheels=wheel_repositories.deps(wheels)), report_py=REPORT_PY
    )


def logged(workspace: Workspace, *arguments: object) -> list[dict]:
    """Runs Bazel, and returns the entries of its execution log."""
    log = workspace.output_base.parent / "executed.json"
    # Bazel would wait for ever for a worker that has died.
    workspace.bazel(*arguments, f"--execution_log_json_file={log}", timeout=600)
    return json.loads("[" + log.read_text().replace("\n}{", "\n},{") + "]")
