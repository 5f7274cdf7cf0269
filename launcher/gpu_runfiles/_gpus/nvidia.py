"""NVIDIA's devices, as its driver lists them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from gpu_runfiles import _child
from gpu_runfiles._launch import driver
from gpu_runfiles._vendors import driver_searches
from gpu_runfiles._vendors.cuda import CUDA

# The version is answered first, since cuInit is the call that may hang.
_QUERY = """
NO_DEVICE, CAPABILITY_MAJOR, CAPABILITY_MINOR = 100, 75, 76
cuda = ctypes.CDLL(sys.argv[1])
def call(name, *arguments, allowed=0):
    status = getattr(cuda, name)(*arguments)
    if status not in (0, allowed):
        raise OSError(f"{name} returned {status}")
    return status
def number(name, *arguments):
    value = ctypes.c_int()
    call(name, ctypes.byref(value), *arguments)
    return value.value
def uuid(device):
    # Only the second version, of CUDA 11.4, tells the instances of one GPU apart.
    if hasattr(cuda, "cuDeviceGetUuid_v2"):
        value = ctypes.create_string_buffer(16)
        call("cuDeviceGetUuid_v2", value, device)
        return "GPU-" + value.raw.hex()
answer(version=number("cuDriverGetVersion"))
devices = []
for index in range(0 if call("cuInit", 0, allowed=NO_DEVICE) else number("cuDeviceGetCount")):
    device, name = number("cuDeviceGet", index), ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), device)
    major = number("cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
    minor = number("cuDeviceGetAttribute", CAPABILITY_MINOR, device)
    devices.append([name.value.decode(errors="replace"), f"sm_{major}{minor}", uuid(device)])
answer(devices=devices)
"""


class Gpu(NamedTuple):
    name: str
    architecture: str
    uuid: str | None


class Listing(NamedTuple):
    #: The newest CUDA that the driver supports, such as "13.0".
    version: str | None
    gpus: list[Gpu]
    #: Why the driver doesn't work, or nothing.
    problem: str


def find_driver(environment: Mapping[str, str], vendored: Collection[str]) -> str | None:
    (search,) = [each for each in driver_searches() if each["library"] in CUDA.driver]
    return driver.find(search, environment, vendored)


def ask(path: str, environment: Mapping[str, str]) -> Listing:
    """Lists what a program with this environment would see, and so applies its mask."""
    outcome = _child.ask(_QUERY, path, environment)
    number = outcome.answers.get("version")
    return Listing(
        f"{number // 1000}.{number % 1000 // 10}" if number else None,
        [Gpu(*fields) for fields in outcome.answers.get("devices", [])],
        outcome.problem,
    )
