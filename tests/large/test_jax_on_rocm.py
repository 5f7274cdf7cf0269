"""AMD's own JAX plugin on a pinned ROCm, as far as it goes with no GPU.

No registry has two libraries that it links and does not call before it looks for devices. Empty
ones stand in for those, and for four functions that Debian's RCCL is too old to have.
"""

import json
from pathlib import Path

import pytest

from support import wheel_repositories
from support.commands import run
from support.libraries import build_library
from toolbox import debian

pytestmark = pytest.mark.skipif(not debian.is_this_system(), reason="takes packages from Debian")

WHEELS = [f"{name}==0.5.0" for name in ("jax", "jaxlib", "jax-rocm60-pjrt", "jax-rocm60-plugin")]
STAND_INS = ["librocprofiler-register.so.0", "librocm_smi64.so.7"]
NEWER_RCCL = ["Deregister", "InitRankConfig", "Register", "Split"]
BUILD = """
gpu_sdk(name = "stand_ins", srcs = glob(["sdk/**"]))
[
    gpu_py_binary(name = name, srcs = ["main.py"], main = "main.py", sdks = sdks, deps = {deps})
    for name, sdks in [("whole", ["@rocm", "@math", ":stand_ins"]), ("runtime", ["@rocm"])]
]
"""
PROGRAM = """
import json, gpu_runfiles, jax
try:
    outcome = str(jax.devices("rocm"))
except RuntimeError as error:
    outcome = str(error)
print(json.dumps(vars(gpu_runfiles.audit()) | {"outcome": outcome}, default=str))
"""


@pytest.fixture(scope="module", autouse=True)
def programs(workspace):
    """No one registry has it all: the runtime is conda-forge's, and the rest Debian's."""
    runtime = {"kind": "conda", "channel": "conda-forge", "packages": ["hip-runtime-amd=6.3.3"]}
    runtime["exclude"] = ["libarchive", "libcurl", "libmicrohttpd", "libsqlite"]
    math = {"kind": "apt", "url": debian.mirror(), "suite": "sid"}
    math["packages"] = ["libhipfft0", "libhipsolver0", "libmiopen1", "librccl1"]
    math["exclude"] = ["libamdhip64-6", "libhiprtc-builtins6", "libclang-common-21-dev"]
    math["exclude"] += ["libhsa-runtime64-1", "libhsakmt1"]
    sdks = {"rocm": {"sources": [runtime]}, "math": {"gfx": ["gfx90a"], "sources": [math]}}
    workspace.lock(json.dumps({"sdks": sdks}))
    wheels = wheel_repositories.unpacked(*WHEELS).values()
    use = 'gpu.sdks(lock = "//:gpu.lock.json")\nuse_repo(gpu, "math", "rocm")\n'
    wheel_repositories.declare(workspace, wheels, use)
    workspace.package("p", BUILD.format(deps=wheel_repositories.deps(wheels)), main_py=PROGRAM)
    code = "".join(f"int ncclComm{each}(void) {{ return 1; }}" for each in NEWER_RCCL)
    for name in STAND_INS:
        build_library(workspace.folder / "p/sdk/lib" / name, "stand-in", code=code)
    workspace.bazel("build", "//p:whole", "//p:runtime")


def test_the_plugin_loads_and_asks_hip_for_devices(workspace, on_sids_glibc):
    result = run([*on_sids_glibc, workspace.built("p/whole")], env={"JAX_PLATFORMS": "rocm"})
    seen = json.loads(result.stdout.splitlines()[-1])
    mapped = {Path(path).name.partition(".")[0] for path in seen["vendored"]}
    assert mapped >= {"libamdhip64", "libMIOpen", "librccl", "libhipfft", "librocsolver"}, (
        result.stderr
    )
    assert seen["leaks"] == []
    assert "No visible GPU devices" in seen["outcome"], result.stderr


def test_doctor_names_what_the_plugin_lacks(workspace):
    examine = [workspace.built("p/runtime"), "--json"]
    report = json.loads(run(examine, env={"GPU_RUNFILES_COMMAND": "doctor"}, fails=True).stdout)
    errors = [each["message"] for each in report["findings"] if each["severity"] == "error"]
    lacking = "jax-rocm60-pjrt: xla_rocm_plugin.so -> librccl.so.1, libhipsolver.so.0"
    assert [each for each in errors if each.startswith(lacking)], errors
