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
#include <string.h>
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuInit(unsigned flags) { INIT; }

// Device N is 10 + N, and its UUID is 16 bytes of that. A mask ends at an entry that names none.
static int visible(int *devices) {
  char *mask = getenv("CUDA_VISIBLE_DEVICES");
  int count = 0, index;
  for (; !mask && count < COUNT; count++) devices[count] = 10 + count;
  for (char *entry = mask ? strtok(strdup(mask), ",") : NULL; entry; entry = strtok(NULL, ",")) {
    if (sscanf(entry, "GPU-%2x", &index) == 1) index -= 10;
    else if (sscanf(entry, "%d", &index) != 1) break;
    if (index < 0 || index >= COUNT) break;
    devices[count++] = 10 + index;
  }
  return count;
}
int cuDeviceGetCount(int *count) { int devices[64]; *count = visible(devices); return 0; }
int cuDeviceGet(int *device, int index) {
  int devices[64];
  if (index >= visible(devices)) return 101;
  *device = devices[index];
  return 0;
}
// The real NVRTC calls this in any driver that it finds, without checking that it is there.
int cuGetExportTable(void **table, void *id) { *table = NULL; return 801; }
int cuDeviceGetUuid_v2(char *uuid, int device) { memset(uuid, device, 16); return 0; }
int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Fake %d", device);
  return 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? 8 : 9;
  return attribute != 75 && attribute != 76;
}
"""


def build_driver(
    folder: Path, version: int = 13000, init: str = "return 0", devices: int = 2
) -> Path:
    """Builds a libcuda.so.1 for these many devices. `init` is the body of its cuInit."""
    flags = [f"-DVERSION={version}", f"-DINIT={init}", f"-DCOUNT={devices}"]
    return build_library(folder / "libcuda.so.1", "driver", code=_DRIVER, flags=flags)


def list_amd_gpus(folder: Path, gfx_target_versions: Sequence[int]) -> Path:
    """Makes `folder` a /sys/class that lists a CPU and these GPUs."""
    nodes = {
        f"kfd/kfd/topology/nodes/{node}/properties": (
            f"simd_count 0\ngfx_target_version {version}\nunique_id {(0xA0 + node) << 56}\n"
        )
        for node, version in enumerate([0, *gfx_target_versions])
    }
    return write_files(folder, nodes)


def with_amd_gpus(folder: Path, gfx_target_versions: Sequence[int]) -> list[object]:
    """Returns the words that go before a command for it to see a CPU and these GPUs listed."""
    listing = shlex.quote(str(list_amd_gpus(folder, gfx_target_versions) / "kfd"))
    return in_mount_namespace(f"mount -t tmpfs none /sys/class && cp -r {listing} /sys/class")


def in_mount_namespace(script: str) -> list[object]:
    """Returns the words that go before a command for it to see what `script` mounts."""
    if run(["sh", "-c", "unshare -rm mount -t tmpfs none /sys/class"], fails=None).returncode:
        pytest.skip("unshare can't make a mount namespace here")
    return ["unshare", "-rm", "sh", "-c", f'{script} && exec "$@"', "sh"]
