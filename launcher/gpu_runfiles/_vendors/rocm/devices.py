"""AMD's devices, as the kernel lists them. Asking ROCm would abort where kernels are missing."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gpu_runfiles._formats import names
from gpu_runfiles._vendors.model import DeviceInfo, Devices

_NODES = Path("/sys/class/kfd/kfd/topology/nodes")


def _nodes() -> Iterator[DeviceInfo]:
    for node in sorted(_NODES.glob("*"), key=lambda node: names.version_order(node.name)):
        properties = _properties(node)
        version = properties.get("gfx_target_version", 0)
        if version:  # It is 0 for a CPU.
            unique, minor = properties.get("unique_id"), properties.get("drm_render_minor")
            yield DeviceInfo(
                f"KFD node {node.name}",
                _architecture(version // 10000, version // 100 % 100, version % 100),
                f"GPU-{unique:016x}" if unique else None,
                not minor or os.access(f"/dev/dri/renderD{minor}", os.R_OK | os.W_OK),
                # The partitions of one GPU share its UUID.
                f"renderD{minor}" if minor else None,
            )


def _architecture(major: int, minor: int, stepping: int) -> str:
    return f"gfx{major}{minor:x}{stepping:x}"


def _properties(node: Path) -> dict[str, int]:
    try:
        lines = (node / "properties").read_text(errors="replace").splitlines()
    except OSError:  # A container may not read the nodes of GPUs that it was not given.
        return {}
    pairs = (line.partition(" ") for line in lines)
    return {name: int(value) for name, _, value in pairs if value.isdecimal()}


def _override(environment: Mapping[str, str]) -> str | None:
    numbers = names.version_order(environment.get("HSA_OVERRIDE_GFX_VERSION", ""))
    return _architecture(*numbers) if len(numbers) == 3 else None


DEVICES = Devices(
    nodes=("/dev/kfd", "/dev/dxg"),
    files=("/dev/kfd", "/dev/dri", "/dev/dxg"),
    mask="ROCR_VISIBLE_DEVICES",
    inner_masks=("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"),
    from_kernel=_nodes,
    passing_for=_override,
)
