"""Leases a test's devices, and words the variables that show it only those."""

import sys
from collections.abc import Mapping, Sequence

from gpu_runfiles._errors import UserError
from gpu_runfiles._gpus import lease, nvidia, pool
from gpu_runfiles._launch.environment import Setting
from gpu_runfiles._launch.exports import LEASE
from gpu_runfiles._vendors import VENDORS
from gpu_runfiles._vendors.model import Vendor

# JAX and TensorFlow take most of a device's memory as they start.
_MEMORY_AS_NEEDED = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}


def assign(environment: dict[str, str], setting: Setting, label: str, gpus: int) -> dict[str, str]:
    """Returns the variables to add, and removes from `environment` those that they replace."""
    if LEASE in environment:
        _require_parents_lease(environment, label, gpus)
        return {}
    return _lease(environment, setting, label, gpus)


def _require_parents_lease(environment: Mapping[str, str], label: str, gpus: int) -> None:
    """A test that another one starts would wait for ever for the devices that its parent holds."""
    held = len(environment[LEASE].split(","))
    if gpus > held:
        raise UserError(
            f"{label} wants {_count(gpus)}, and the test that started it leased {held}."
            f" Give that test gpus = {gpus}."
        )


def _lease(environment: dict[str, str], setting: Setting, label: str, gpus: int) -> dict[str, str]:
    shares = pool.shares(environment)
    plan = setting.plan
    vendored = [setting.locate(runfile) for runfile in plan["vendored_drivers"]]
    cuda_driver = nvidia.find_driver(environment, vendored)
    # A program with no GPU library may have its runtime linked in, and so be any vendor's.
    vendors = [vendor for vendor in VENDORS if vendor.name in plan["vendors"]] or VENDORS
    installed = [vendor for vendor in vendors if pool.is_installed(vendor, cuda_driver)]

    shortages = []
    for vendor in installed or vendors:
        devices, origin = pool.find(vendor, cuda_driver, environment)
        if len(devices) >= gpus:
            names = _wait_for(vendor, devices, gpus, shares)
            others = [other for other in installed if other is not vendor]
            for variable in vendor.tests.inner_masks:
                environment.pop(variable, None)
            return _frameworks(vendor, setting.own) | _masks(vendor, names, others)
        shortages.append(f"  {vendor.name} has {len(devices)}: {origin}.\n")
    raise UserError(
        f"{label} wants {_count(gpus)}, and this machine has too few.\n{''.join(shortages)}"
        "Run it where there are enough, or leave such tests out with"
        " --@gpu_runfiles//:skip_gpu_tests. The hermetic sandbox needs the flags that"
        " `gpu-runfiles bazelrc` prints."
    )


def _wait_for(vendor: Vendor, devices: Sequence[pool.Device], gpus: int, shares: int) -> list[str]:
    def explain() -> None:
        # The wait counts toward the test's timeout, and this line tells such a timeout from a hang.
        among = ",".join(device.name for device in devices)
        print(f"gpu_runfiles: waiting for {_count(gpus)} among {among}", file=sys.stderr)

    known_as = {
        device.name: {f"{vendor.name} {pool.key(name)}" for name in device if name}
        for device in devices
    }
    names = lease.take(known_as, gpus, shares, explain)
    print(f"gpu_runfiles: leased {vendor.tests.mask}={','.join(names)}", file=sys.stderr)
    return names


def _masks(vendor: Vendor, names: Sequence[str], others: Sequence[Vendor]) -> dict[str, str]:
    masks = {other.tests.mask: "" for other in others}
    if masks.keys() & vendor.tests.inner_masks:
        # HIP would take the mask that hides NVIDIA's devices for its own.
        masks[vendor.tests.inner_masks[0]] = ",".join(map(str, range(len(names))))
    return masks | {vendor.tests.mask: ",".join(names), LEASE: ",".join(names)}


def _frameworks(vendor: Vendor, own: Mapping[str, str]) -> dict[str, str]:
    # With the list alone, JAX still skips CUDA in silence where it sees no device node.
    platform = vendor.tests.jax_platform
    jax = {"JAX_PLATFORMS": f"{platform},cpu", "JAX_PLATFORM_NAME": platform}
    wanted = _MEMORY_AS_NEEDED | ({} if jax.keys() & own else jax)
    return {name: value for name, value in wanted.items() if name not in own}


def _count(gpus: int) -> str:
    return "1 GPU" if gpus == 1 else f"{gpus} GPUs"
