"""The locks, where the kernel lacks the usual ones. bazel/test_gpus.py has the rest."""

import sys

from support.commands import REPOSITORY, run
from support.fake_driver import in_mount_namespace

# A command that the kernel doesn't know gets the answer that gVisor gives to the usual one.
PROGRAM = """
import os
from gpu_runfiles._testing import lease
lease._F_OFD_SETLK = 999
pool = {"0": ["first"], "1": ["second"]}
print(*lease.take(pool, 1, 1, lambda: os._exit(3)), flush=True)
if not os.fork():
    print(*lease.take(pool, 1, 1, lambda: os._exit(3)), flush=True)
    os._exit(0)
os.wait()
print(oct(os.stat("/dev/shm/gpu_runfiles.leases").st_mode))
"""


def test_leases_hold_without_locks_on_devices():
    command = [*in_mount_namespace("mount -t tmpfs none /dev/shm"), sys.executable, "-c", PROGRAM]
    assert run(command, cwd=REPOSITORY / "launcher").stdout.split() == ["0", "1", "0o100666"]
