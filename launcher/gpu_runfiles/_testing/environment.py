"""Adds to a test's environment: caches of its own, and the GPUs that it leases."""

import contextlib
import os

from gpu_runfiles._formats.plan import Leased
from gpu_runfiles._launch import handover
from gpu_runfiles._launch.environment import ResolvedPlan, needs_a_home
from gpu_runfiles._launch.exports import TEST_VARIABLES

_FRAMEWORK_CACHES = (
    "CUPY_CACHE_DIR",
    "NUMBA_CACHE_DIR",
    "TORCH_EXTENSIONS_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
)


def prepare(environment: dict[str, str], resolved: ResolvedPlan, leased: Leased | None) -> None:
    if TEST_VARIABLES not in environment:
        environment.update(_of_the_test_above() | environment)
    added = _caches(environment.get("TEST_TMPDIR"), resolved)
    if added and needs_a_home(environment, resolved.own):
        added["HOME"] = os.path.abspath(environment["TEST_TMPDIR"])  # For all other caches.
    if leased:
        from gpu_runfiles._testing.assignment import assign  # Here, so that other tests don't pay.

        added |= assign(environment, resolved, leased)
    environment.update(added)
    environment[TEST_VARIABLES] = " ".join(
        sorted({*environment.get(TEST_VARIABLES, "").split(), *added})
    )


def _of_the_test_above() -> dict[str, str]:
    """A child with an environment of its own would take other devices, or wait for its parent's."""
    process = os.getppid()
    with contextlib.suppress(OSError):
        while process:
            with open(f"/proc/{process}/environ", "rb") as file:
                theirs = handover.parse(file.read())
            if TEST_VARIABLES in theirs:
                names = [TEST_VARIABLES, *theirs[TEST_VARIABLES].split()]
                return {name: theirs[name] for name in names if name in theirs}
            with open(f"/proc/{process}/stat", "rb") as file:
                process = int(file.read().rpartition(b")")[2].split()[1])
    return {}


def _caches(scratch: str | None, resolved: ResolvedPlan) -> dict[str, str]:
    if not scratch:  # It was started by hand, and the user's own caches can be written.
        return {}
    names = [*_FRAMEWORK_CACHES, *resolved.plan["caches"]]
    folder = os.path.abspath(os.path.join(scratch, ".gpu_caches"))
    caches = {name: f"{folder}/{name.lower()}" for name in names if name not in resolved.own}
    for path in caches.values():
        os.makedirs(path, exist_ok=True)
    return caches
