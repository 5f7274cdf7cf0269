"""What the launcher adds to a `py_binary`'s start, beside the other ways to find CUDA."""

import functools
import json
import operator
import statistics
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from benchmarks.measure import TORCH, compare, report, seconds, take_turns
from support import wheel_repositories
from support.bazel import Workspace, new_workspace
from support.commands import run
from support.libraries import write_files
from support.probe import with_original_roots

WHEELS = (
    "cuda-pathfinder==1.10.2",
    "cuda-toolkit[cublas,cudart,cufft,curand,cusolver,cusparse,nvrtc]==13.0.3",
)

# Every program is this one, so they differ only in how they find NVRTC.
MAIN = """
import os, sys
way = sys.argv[1]
if way == "memory":
    print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmRSS")))
elif way == "root":
    print(os.environ["CUDA_HOME"])
elif way == "environment":
    import json
    print(json.dumps([sys.executable, dict(os.environ)]))
elif way == "import pathfinder":
    import cuda.pathfinder
elif way != "nothing":
    import ctypes
    if way == "pathfinder":
        from cuda.pathfinder import load_nvidia_dynamic_lib
        load_nvidia_dynamic_lib("nvrtc")
    elif way == "preload":
        for path in sys.argv[2:]:
            ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    major, minor = ctypes.c_int(), ctypes.c_int()
    ctypes.CDLL("libnvrtc.so.13").nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    (mapped,) = {line.split()[-1] for line in open("/proc/self/maps") if "/libnvrtc.so" in line}
    assert major.value == 13 and mapped == os.environ["PINNED"], mapped
# Unloading is no part of starting.
sys.stdout.flush()
os._exit(0)
"""

BUILD = """
load("@rules_python//python:defs.bzl", "py_runtime", "py_runtime_pair")

py_runtime(name = "runtime", interpreter_path = {python!r}, python_version = "PY3")
py_runtime_pair(name = "pair", py3_runtime = ":runtime")
toolchain(name = "python", toolchain = ":pair",
          toolchain_type = "@rules_python//python:toolchain_type")

filegroup(name = "nvrtc", srcs = glob(["sdk/cu13/lib/*.so*"]))
[
    rule(name = name, srcs = ["main.py"], main = "main.py", deps = {deps})
    for name, rule in [("plain", py_binary), ("launched", gpu_py_binary)]
]
py_binary(name = "plain_torch", srcs = ["main.py"], main = "main.py", deps = {torch})
# A Python target always has a runfiles directory, so only this can start from a manifest.
gpu_binary(name = "wrapped_torch", binary = ":plain_torch")
[
    gpu_py_binary(name = name, srcs = ["main.py"], main = "main.py", sdks = [":nvrtc"],
                  data = glob([files]))
    for name, files in [("few", "files/0/*"), ("many", "files/**")]
]
"""

# So that each library finds those that it needs already loaded, as PyTorch orders them.
PRELOAD_FIRST = ("libnvJitLink", "libcublasLt", "libcublas", "libcusparse", "libcufft")

ROUNDS = 101


def build(workspace: Workspace, wheels: Mapping[str, Path], python: Path) -> None:
    # An empty environment, since packages that hook into `site` would slow every start.
    run([sys.executable, "-m", "venv", "--without-pip", python.parents[1]])
    torch = wheel_repositories.unpacked(TORCH[0]).values()
    wheel_repositories.declare(workspace, [*wheels.values(), *torch])
    names = {f"{number // 500}/{number}": "" for number in range(50_000)}
    write_files(workspace.folder / "p/files", names)
    (workspace.folder / "p/sdk").symlink_to(wheels["nvidia_cuda_nvrtc"] / "site-packages/nvidia")
    deps = wheel_repositories.deps(wheels.values())
    text = BUILD.format(python=str(python), deps=deps, torch=wheel_repositories.deps(torch))
    workspace.package("p", text, main_py=MAIN)
    workspace.bazel("build", "--extra_toolchains=//p:python", "//p:all")
    workspace.bazel("shutdown")


def measure(programs: Path, wheels: Mapping[str, Path], python: Path) -> None:
    libraries = [path for each in wheels.values() for path in each.glob("*/nvidia/*/lib/*.so.*")]
    libraries.sort(key=lambda path: (*PRELOAD_FIRST, stem := path.name.split(".")[0]).index(stem))
    # One installed folder, which is the first place that cuda-pathfinder looks in.
    (site,) = python.parents[1].glob("lib/*/site-packages")
    installed = site / "nvidia/cu13/lib"
    installed.mkdir(parents=True)
    for path in libraries:
        (installed / path.name).symlink_to(path)
    environment = {
        "PATH": str(python.parent),
        "PINNED": str((installed / "libnvrtc.so.13").resolve()),
        # Every program gets its bytecode, and the wheels stay as they are.
        "PYTHONPYCACHEPREFIX": str(python.parents[1] / "bytecode"),
    }

    def start(name: str, *arguments: object, **more: object) -> bytes:
        return subprocess.check_output([programs / name, *arguments], env=environment | more)

    def timed(*arguments: object, **more: object):
        return functools.partial(seconds, functools.partial(start, *arguments, **more))

    def by_manifest(name: str) -> dict[str, object]:
        return {"RUNFILES_MANIFEST_FILE": programs / f"{name}.runfiles_manifest"}

    assert ".runfiles/" in with_original_roots(start("wrapped_torch", "root").decode())
    root = start("wrapped_torch", "root", **by_manifest("wrapped_torch")).decode()
    assert ".runfiles/" not in with_original_roots(root)
    times = take_turns(
        {
            "bare": timed(python, "-I", "-S", "-c", ""),
            "plain": timed("plain", "nothing"),
            "launched": timed("launched", "nothing"),
            **{
                name: timed(name, "nothing", **by_manifest(name))
                for name in ("plain_torch", "wrapped_torch")
            },
            "import pathfinder": timed("plain", "import pathfinder"),
            "call": timed("launched", "call"),
            "cuda-pathfinder": timed("plain", "pathfinder"),
            f"preloading {len(libraries)} libraries": timed("plain", "preload", *libraries),
            "LD_LIBRARY_PATH": timed("plain", "call", LD_LIBRARY_PATH=installed),
        },
        ROUNDS,
    )
    bare, plain = times.pop("bare"), times.pop("plain")
    manifest = list(map(operator.sub, times.pop("wrapped_torch"), times.pop("plain_torch")))
    added = {name: list(map(operator.sub, each, plain)) for name, each in times.items()}
    launcher, call = added.pop("launched"), added.pop("call")
    pathfinder = added.pop("import pathfinder")
    report("Added start-up, against importing cuda-pathfinder", launcher, pathfinder)
    report("The same, against a bare interpreter start", launcher, bare)
    report("With only torch's manifest, against importing cuda-pathfinder", manifest, pathfinder)
    for name, each in added.items():
        report(f"To the first NVRTC call, less a plain start, against {name}", call, each)

    def child(name: str, *, inherits: bool):
        executable, inherited = json.loads(start(name, "environment"))
        command, given = [executable, "-c", ""], inherited if inherits else environment
        return functools.partial(seconds, lambda: subprocess.check_call(command, env=given))

    children = {
        "plain child": child("plain", inherits=True),
        "inheriting": child("launched", inherits=True),
        "launching": child("launched", inherits=False),
        "bare": timed(python, "-I", "-S", "-c", ""),
        "plain": timed("plain", "nothing"),
        "launched": timed("launched", "nothing"),
    }
    times = take_turns(children, ROUNDS)

    def more_than(name: str, baseline: str) -> list[float]:
        return list(map(operator.sub, times[name], times[baseline]))

    title = "Added to a child of sys.executable"
    report(f"{title}, against a bare start", more_than("inheriting", "plain child"), times["bare"])
    anew, own = more_than("launching", "plain child"), more_than("launched", "plain")
    report(f"{title} that launches anew, against the program's launch", anew, own)

    many, few = timed("many", "nothing"), timed("few", "nothing")
    compare("Start-up with 50,000 runfiles, against 500", many, few, ROUNDS)
    held = {
        name: statistics.median(int(start(name, "memory")) for _ in range(21))
        for name in ("launched", "plain")
    }
    more = (held["launched"] - held["plain"]) / 1024
    print(f"Memory at main, over a plain py_binary: {more:.2f} MB")


def main(scratch: Path) -> None:
    wheels = wheel_repositories.unpacked(*WHEELS)
    with new_workspace(scratch, is_large=True) as workspace:
        build(workspace, wheels, scratch / "venv/bin/python3")
        measure(workspace.built("p"), wheels, scratch / "venv/bin/python3")
