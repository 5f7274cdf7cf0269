"""Stand-ins for what only a machine with a GPU has."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import pytest

from support.commands import run
from support.libraries import build_library, write_files

_DRIVER = """
#include <stdio.h>
#include <stdlib.h>
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuInit(unsigned flags) { INIT; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int index) { *device = 10 + index; return 0; }
int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Fake %d", device);
  return 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? 8 : 9;
  return attribute != 75 && attribute != 76;
}
"""


def build_driver(folder: Path, version: int = 13000, init: str = "return 0") -> Path:
    """Builds a libcuda.so.1 with two devices. `init` is the body of its cuInit."""
    flags = [f"-DVERSION={version}", f"-DINIT={init}"]
    return build_library(folder / "libcuda.so.1", "driver", code=_DRIVER, flags=flags)


def with_amd_gpus(folder: Path, gfx_target_versions: Sequence[int]) -> list[object]:
    """Returns the words that go before a command for it to see a CPU and these GPUs listed."""
    mount = "mount -t tmpfs none /sys/class"
    if run(["sh", "-c", f"unshare -rm {mount}"], fails=None).returncode:
        pytest.skip("unshare can't make a mount namespace here")
    nodes = {
        f"kfd/kfd/topology/nodes/{node}/properties": f"simd_count 0\ngfx_target_version {version}\n"
        for node, version in enumerate([0, *gfx_target_versions])
    }
    listing = shlex.quote(str(write_files(folder, nodes) / "kfd"))
    script = f'{mount} && cp -r {listing} /sys/class && exec "$@"'
    return ["unshare", "-rm", "sh", "-c", script, "sh"]
