"""`gpu-runfiles bazelrc`: this machine's flags for GPU tests."""

import glob
import os
import shlex
from collections.abc import Iterator, Mapping

from gpu_runfiles._gpus import nvidia, pool
from gpu_runfiles._vendors import VENDORS, is_driver
from gpu_runfiles._vendors.cuda import CUDA

# The hermetic sandbox has nothing of the host: no shell for Bazel's own test wrapper, and no libc.
_BASE_SYSTEM = ("/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr")
# The drivers read these two, and NCCL and PyTorch's workers share memory through the third.
_KERNEL = ("/proc", "/sys", "/dev/shm")


def bazelrc(environment: Mapping[str, str]) -> str:
    cuda_driver = nvidia.find_driver(environment, vendored=[])
    pools = {
        vendor.name: pool.find(vendor, cuda_driver, environment)
        for vendor in VENDORS
        if pool.is_installed(vendor, cuda_driver)
    } or {"GPU": pool.find(CUDA, cuda_driver, environment)}
    count = max(len(each.devices) for each in pools.values())
    lines = [
        *_driver_lines(cuda_driver),
        "# For tests with a tag such as resources:gpu:1.",
        *(f"# {name}: {' '.join(each.origin.split())}." for name, each in pools.items()),
        f"build --local_resources=gpu={count * pool.shares(environment)}",
        "",
        "# For --experimental_use_hermetic_linux_sandbox.",
        *(f"build {shlex.quote(flag)}" for flag in _sandbox_flags(cuda_driver)),
    ]
    return "\n".join(lines)


def _driver_lines(cuda_driver: str | None) -> list[str]:
    if cuda_driver is None or cuda_driver == nvidia.find_driver({}, vendored=[]):
        return []
    flag = f"--test_env=LD_LIBRARY_PATH={os.path.dirname(cuda_driver)}"
    return ["# Only this variable leads to the driver.", f"test {shlex.quote(flag)}", ""]


def _sandbox_flags(cuda_driver: str | None) -> Iterator[str]:
    patterns = [pattern for vendor in VENDORS for pattern in vendor.tests.device_files]
    devices = sorted({path for pattern in patterns for path in glob.glob(pattern)})
    mounted: list[str] = []
    for path in (*_BASE_SYSTEM, *_KERNEL, *devices, *_folders(cuda_driver)):
        is_inside = any(f"{path}/".startswith(f"{folder}/") for folder in mounted)
        if os.path.exists(path) and not is_inside:
            mounted.append(path)
            escaped = path.replace(":", "\\:")
            yield f"--sandbox_add_mount_pair={escaped}"


def _folders(cuda_driver: str | None) -> list[str]:
    """The driver's libraries may be links into other folders."""
    if cuda_driver is None:
        return []
    folder = os.path.dirname(cuda_driver)
    targets = [
        os.path.realpath(f"{folder}/{name}") for name in os.listdir(folder) if is_driver(name)
    ]
    return [folder, *sorted(set(map(os.path.dirname, targets)))]
