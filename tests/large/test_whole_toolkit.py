"""conda-forge's whole toolkit, with its profilers and their Qt, is locked, built and run."""

import json

from support.commands import run

WISHES = """
platforms: [linux-x86_64]
sdks:
  cuda:
    sources:
      - {kind: conda, channel: conda-forge, packages: [cuda-toolkit=12.9]}
"""
BUILD = """
[
    gpu_py_binary(name = name, srcs = ["main.py"], main = "main.py", sdks = [sdk])
    for name, sdk in [("whole", "@cuda"), ("runtime", "@cuda//:cudart")]
]
"""
PROGRAM = """
import ctypes, dataclasses, json, os, sys, gpu_runfiles
for name in sys.argv[1:]:
    ctypes.CDLL(name)
audit = dataclasses.asdict(gpu_runfiles.audit())
print(json.dumps(audit | {"home": os.environ["CUDA_HOME"]}, default=str))
"""
NAMES = ["cudart", "cublas", "cufft", "cusolver", "cupti", "nvrtc", "nvvm", "nppc", "checkpoint"]
LINKED = """
#include <cuda_runtime.h>
#include <nvrtc.h>
int main(void) {
  int major, minor;
  return nvrtcVersion(&major, &minor) || major * 1000 + minor * 10 != CUDART_VERSION;
}
"""


def test_cuda_toolkit_12_9(workspace, tmp_path):
    workspace.lock(WISHES)
    workspace.package("p", BUILD, main_py=PROGRAM)
    names = [f"lib{name}.so" for name in NAMES]
    seen = json.loads(workspace.bazel("run", "//p:whole", "--", *names).stdout)
    assert seen["leaks"] == []
    real = str(workspace.repository("cuda.linux-x86_64"))
    for name in names:
        (path,) = [path for path in seen["vendored"] if f"/{name}" in path]
        assert path.startswith(real)
        assert "nsight" not in path

    flags = [f"-I{seen['home']}/include", f"-L{seen['home']}/lib64", "-lcudart", "-lnvrtc"]
    run(["cc", "-xc", "-", "-xnone", "-o", tmp_path / "linked", *flags], input=LINKED)
    run([workspace.built("p/whole")], env={"GPU_RUNFILES_COMMAND": "doctor"})

    workspace.bazel("run", "//p:runtime", "--", "libcudart.so")
    runfiles = run(["find", "-L", f"{workspace.built('p/runtime')}.runfiles"]).stdout
    assert "libcudart.so" in runfiles
    assert not [word for word in ("libcublas", "nsight", "libQt") if word in runfiles]
