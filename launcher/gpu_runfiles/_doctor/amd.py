"""Whether a program can use this machine's AMD devices."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gpu_runfiles import _names
from gpu_runfiles._doctor.program import Program
from gpu_runfiles._doctor.report import Device, Finding
from gpu_runfiles._gpus import amd
from gpu_runfiles._vendors.rocm import ROCM


def devices(environment: Mapping[str, str]) -> list[Device]:
    found = [
        Device("AMD", index, f"KFD node {node.name}", node.architecture)
        for index, node in enumerate(amd.nodes())
    ]
    visible = environment.get("ROCR_VISIBLE_DEVICES", "")
    if re.fullmatch(r"\d+(,\d+)*", visible):
        return [device for device in found if device.index in _names.version_order(visible)]
    return found


def findings(program: Program, gpus: Sequence[Device]) -> Iterator[Finding]:
    if gpus and not any(os.access(node, os.R_OK | os.W_OK) for node in ROCM.device_nodes):
        yield Finding(
            "warning",
            "device-unreachable",
            f"The kernel lists an AMD GPU, but {ROCM.device_nodes[0]} can't be opened.",
            "Join the group that owns it, and give it and /dev/dri to a container or sandbox.",
        )
    architectures = {device.architecture for device in gpus}
    override = _names.version_order(program.environment.get("HSA_OVERRIDE_GFX_VERSION", ""))
    if gpus and len(override) == 3:
        architectures = {amd.architecture(*override)}
    for origins, kept in _kernels(program):
        for architecture in sorted(architectures - kept):
            yield Finding(
                "error",
                "architecture-missing",
                f"A GPU here is a {architecture}, and the kernels of {origins} are only for"
                f" {', '.join(sorted(kept))}.",
                f"Add {architecture} to gfx in gpu.yaml and lock again, or add its package or"
                " wheel. ROCR_VISIBLE_DEVICES hides a GPU that the program should not use.",
            )


def _kernels(program: Program) -> Iterator[tuple[str, set[str]]]:
    """AMD has a wheel for each architecture, so wheels count together, and each SDK by itself."""
    sdks = {library["origin"] for library in program.libraries if library["kind"] == "sdk"}
    gfx = program.inventory["gfx"]
    groups = defaultdict(list)
    for origin in gfx:
        groups[origin if origin in sdks else None].append(origin)
    for origins in groups.values():
        yield ", ".join(origins), {name for origin in origins for name in gfx[origin]}
