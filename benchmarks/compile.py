"""A compile action, with its sandbox, against the compiler's command by itself."""

import gzip
import itertools
import json
import os
from pathlib import Path

from benchmarks.measure import report, seconds
from support import compilers
from support.bazel import Workspace, new_workspace
from support.commands import run
from support.portable_targets import logged

_ROUNDS = 15


def _measure(workspace: Workspace, vendor: str, number: int) -> tuple[float, float]:
    # The smallest real file, since a larger one hides what an action adds.
    workspace.write({"one/one.cu": f"__global__ void kernel(int* x) {{ *x = {number}; }}"})
    profile = workspace.output_base.parent / "profile.gz"
    log = logged(workspace, "build", f"//one:{vendor}", f"--profile={profile}")
    (action,) = [entry for entry in log if entry["mnemonic"] == "GpuCompile"]
    assert action["runner"] == "linux-sandbox", action["runner"]
    (whole,) = [
        event["dur"] / 1e6
        for event in json.loads(gzip.decompress(profile.read_bytes()))["traceEvents"]
        if event.get("cat") == "action processing" and event["name"].startswith("Compiling one/")
    ]

    _, _, scratch, programs, libraries, _, _, *command = action["commandArgs"]
    execroot = workspace.output_base / "execroot/_main"
    (execroot / scratch).mkdir(exist_ok=True)
    # Bazel's own outputs are read-only, and have to stay as they are.
    command = [
        f"{scratch}/bare" if a in ("-o", "-MF") else b
        for a, b in itertools.pairwise(["", *command])
    ]
    env = {each["name"]: each["value"] for each in action["environmentVariables"]}
    env |= {"PATH": f"{programs}:{os.defpath}", "LD_LIBRARY_PATH": libraries}
    return whole, seconds(lambda: run(command, cwd=execroot, env=env, inherit=False))


def main(scratch: Path) -> None:
    with new_workspace(scratch, is_large=True) as workspace:
        compilers.set_up(workspace)
        workspace.package(
            "one",
            """
            [gpu_cc_library(name = sdk, srcs = ["one.cu"], sdk = "@" + sdk,
                            archs = ["sm_90", "gfx90a"]) for sdk in ("cuda", "rocm")]
            """,
        )
        for vendor in compilers.VENDORS:
            # The first also starts the server and fetches the SDK.
            _, *rounds = [_measure(workspace, vendor, number) for number in range(_ROUNDS + 1)]
            report(f"A compile action for {vendor} / the bare command", *zip(*rounds, strict=True))
