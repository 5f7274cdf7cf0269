"""What the GPU suite checks. A step returns if it passed."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from machine import Machine, SkipError, require

LAUNCHED = Path(__file__).with_name("launched.py")
FRAMEWORKS = ("torch", "jax", "triton", "cupy")


def doctor(machine: Machine) -> None:
    errors = [each for each in machine.diagnosis["findings"] if each["severity"] == "error"]
    require(not errors, "\n".join(each["message"] for each in errors))


def check(machine: Machine) -> None:
    said = machine.output(machine.command("check"))
    require("needs a GPU" not in said and "passed " in said, said)


def kernel(machine: Machine, *image: Path) -> None:
    said = machine.launch(sys.executable, LAUNCHED, "saxpy", *image)
    require("saxpy is right" in said, said)


def built(machine: Machine, folder: Path | None, name: str) -> None:
    if not folder:
        raise SkipError("there is no --built")
    require((folder / name).is_file(), f"{folder} has no {name}. Build examples/kernels-cuda.")
    kernel(machine, folder / name)


def child(machine: Machine) -> None:
    said = machine.launch(sys.executable, LAUNCHED, "child")
    require("saxpy is right" in said, said)


def nvcc(machine: Machine) -> None:
    if not any(
        each["variable"] == "CUDACXX" and each["value"] for each in machine.diagnosis["exports"]
    ):
        raise SkipError("nvidia-cuda-nvcc is not installed")
    architecture = machine.diagnosis["devices"][0]["architecture"]
    said = machine.launch(sys.executable, LAUNCHED, "compiled", architecture)
    require("saxpy is right" in said, said)


def leases(machine: Machine) -> None:
    """The second test must wait for as long as the first holds the device."""
    device = machine.env.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    command = [sys.executable, "-u", LAUNCHED, "lease", *machine.sdks]
    with machine.started(command, CUDA_VISIBLE_DEVICES=device) as first:
        _read_until(first, "gpu_runfiles: leased")
        with machine.started(command, CUDA_VISIBLE_DEVICES=device) as second:
            _read_until(second, "gpu_runfiles: waiting for 1 GPU", never="gpu_runfiles: leased")
            for test in (first, second):
                test.stdin.close()
                _read_until(test, "saxpy is right")


def _read_until(process: subprocess.Popen, wanted: str, never: str = "\0") -> None:
    said = ""
    while wanted not in said:
        said += (line := process.stdout.readline())
        require(line and never not in line, f"expected {wanted!r}, and got:\n{said}")


def framework(machine: Machine, name: str) -> None:
    # Triton launches kernels only through torch.
    for needed in (name, "torch") if name == "triton" else (name,):
        if needed not in machine.frameworks:
            raise SkipError(f"{needed} is not installed")
    said = machine.launch(sys.executable, Path(__file__).parent / f"frameworks/use_{name}.py")
    report = json.loads([line for line in said.splitlines() if line.startswith('{"')][-1])
    require(not report["audit"]["leaks"] + report["worker"]["leaks"], f"it leaked: {report}")
    require(set(report["gpu"].values()) == {True}, f"not right on the GPU: {report['gpu']}")


def ncu(machine: Machine) -> None:
    if not (path := shutil.which("ncu", path=machine.env["PATH"])):
        raise SkipError("ncu is not on PATH")
    profile = [path, "--metrics=launch__block_size", sys.executable, LAUNCHED, "saxpy"]
    said = machine.launch(*profile, may_fail=True)
    if "ERR_NVGPUCTRPERM" in said:
        raise SkipError("this user may not read the GPU's counters")
    rows = [line.split() for line in said.splitlines() if "launch__block_size" in line]
    require("saxpy is right" in said and [row[-1] for row in rows] == ["256"], said)
