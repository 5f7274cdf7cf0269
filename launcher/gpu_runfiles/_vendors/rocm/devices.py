"""AMD's devices, as the kernel lists them. Asking ROCm would abort where kernels are missing."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gpu_runfiles._formats import names
from gpu_runfiles._vendors.model import DeviceInfo, Devices, UnderWsl

_NODES = Path("/sys/class/kfd/kfd/topology/nodes")
_MODULE_VERSION = Path("/sys/module/amdgpu/version")

# The numbers are those of hsa.h and hsa_ext_amd.h.
_HSA_QUERY = """
NAME, DEVICE, PRODUCT_NAME, UUID, GPU, SEGMENT, GLOBAL, SIZE = 0, 17, 0xA009, 0xA011, 1, 0, 0, 2
try:
    hsa = ctypes.CDLL(sys.argv[1])
except OSError:
    hsa = None
def each(function, *handles):
    found = []
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint64, ctypes.c_void_p)
    function(*handles, callback(lambda one, _: found.append(ctypes.c_uint64(one)) or 0), None)
    return found
def read(function, handle, attribute):
    value = ctypes.create_string_buffer(256)
    function(handle, attribute, value)
    return value
def text(agent, attribute):
    return read(hsa.hsa_agent_get_info, agent, attribute).value.decode(errors="replace")
def number(*arguments):
    return ctypes.c_uint64.from_buffer(read(*arguments)).value
def megabytes(agent):
    info = hsa.hsa_amd_memory_pool_get_info
    pools = each(hsa.hsa_amd_agent_iterate_memory_pools, agent)
    sizes = [number(info, pool, SIZE) for pool in pools if number(info, pool, SEGMENT) == GLOBAL]
    return max(sizes, default=0) >> 20
# With no GPU of AMD's, hsa_init fails.
agents = each(hsa.hsa_iterate_agents) if hsa and not hsa.hsa_init() else []
answer(devices=[
    dict(name=text(agent, PRODUCT_NAME), architecture=text(agent, NAME), megabytes=megabytes(agent),
         uuid=text(agent, UUID).removeprefix("GPU-XX") or None)
    for agent in agents if number(hsa.hsa_agent_get_info, agent, DEVICE) == GPU
])
"""


def _nodes() -> Iterator[DeviceInfo]:
    for node in sorted(_NODES.glob("*"), key=lambda node: names.version_order(node.name)):
        properties = _properties(node)
        version = properties.get("gfx_target_version", 0)
        if version:  # It is 0 for a CPU.
            unique, minor = properties.get("unique_id"), properties.get("drm_render_minor")
            banks = map(_properties, node.glob("mem_banks/*"))
            yield DeviceInfo(
                name=f"KFD node {node.name}",
                architecture=_architecture(version // 10000, version // 100 % 100, version % 100),
                uuid=f"GPU-{unique:016x}" if unique else None,
                megabytes=sum(bank.get("size_in_bytes", 0) for bank in banks) >> 20,
                model=f"PCI device {properties.get('device_id', 0):04x}",
                is_reachable=not minor or os.access(f"/dev/dri/renderD{minor}", os.R_OK | os.W_OK),
                # The partitions of one GPU share its UUID.
                identity=f"renderD{minor}" if minor else None,
            )


def _architecture(major: int, minor: int, stepping: int) -> str:
    return f"gfx{major}{minor:x}{stepping:x}"


def _properties(folder: Path) -> dict[str, int]:
    try:
        lines = (folder / "properties").read_text(errors="replace").splitlines()
    except OSError:  # A container may not read the nodes of GPUs that it was not given.
        return {}
    pairs = (line.partition(" ") for line in lines)
    return {name: int(value) for name, _, value in pairs if value.isdecimal()}


def _module_release() -> str:
    """Only AMD's own build of the module has a version. Under WSL the driver is Windows's."""
    with contextlib.suppress(OSError):
        return _MODULE_VERSION.read_text(errors="replace").strip()
    return f"of Linux {os.uname().release}" if _NODES.exists() else ""


def _override(environment: Mapping[str, str]) -> str | None:
    numbers = names.version_order(environment.get("HSA_OVERRIDE_GFX_VERSION", ""))
    return _architecture(*numbers) if len(numbers) == 3 else None


DEVICES = Devices(
    architecture_prefix="gfx",
    nodes=("/dev/kfd", "/dev/dxg"),
    files=("/dev/kfd", "/dev/dri", "/dev/dxg"),
    mask="ROCR_VISIBLE_DEVICES",
    signs_of_change=(
        *map(str, (_MODULE_VERSION, _NODES)),
        *(f"{_NODES}/*/properties", f"{_NODES}/*/mem_banks/*/properties"),
    ),
    module_release=_module_release,
    inner_masks=("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"),
    from_kernel=_nodes,
    passing_for=_override,
    # From ROCm 7.13 on, the runtime needs no variable.
    under_wsl=UnderWsl("libhsa-runtime64.so.1", _HSA_QUERY, "HSA_ENABLE_DXG_DETECTION"),
)
