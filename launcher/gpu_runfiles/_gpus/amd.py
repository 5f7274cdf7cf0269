"""AMD's devices, as the kernel lists them. Asking ROCm would abort where kernels are missing."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpu_runfiles import _names

_NODES = Path("/sys/class/kfd/kfd/topology/nodes")


class Node(NamedTuple):
    name: str
    architecture: str
    #: As ROCR_VISIBLE_DEVICES takes it. Not every device has one.
    uuid: str | None
    #: A container lists all of the host's devices, and ROCm counts only those that it was given.
    is_reachable: bool


def nodes() -> Iterator[Node]:
    for node in sorted(_NODES.glob("*"), key=lambda node: _names.version_order(node.name)):
        properties = _properties(node)
        version = properties.get("gfx_target_version", 0)
        if version:  # It is 0 for a CPU.
            unique, minor = properties.get("unique_id"), properties.get("drm_render_minor")
            yield Node(
                node.name,
                architecture(version // 10000, version // 100 % 100, version % 100),
                f"GPU-{unique:016x}" if unique else None,
                not minor or os.access(f"/dev/dri/renderD{minor}", os.R_OK | os.W_OK),
            )


def architecture(major: int, minor: int, stepping: int) -> str:
    return f"gfx{major}{minor:x}{stepping:x}"


def _properties(node: Path) -> dict[str, int]:
    try:
        lines = (node / "properties").read_text(errors="replace").splitlines()
    except OSError:  # A container may not read the nodes of GPUs that it was not given.
        return {}
    pairs = (line.partition(" ") for line in lines)
    return {name: int(value) for name, _, value in pairs if value.isdecimal()}
