"""NVIDIA's driver and devices, through the driver API."""

from collections.abc import Iterator, Mapping

from gpu_runfiles._doctor import child
from gpu_runfiles._doctor.program import Program
from gpu_runfiles._doctor.report import Device, Driver, Finding
from gpu_runfiles._launch import driver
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
answer(version=number("cuDriverGetVersion"))
devices = []
for index in range(0 if call("cuInit", 0, allowed=NO_DEVICE) else number("cuDeviceGetCount")):
    device, name = number("cuDeviceGet", index), ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), device)
    major = number("cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
    minor = number("cuDeviceGetAttribute", CAPABILITY_MINOR, device)
    devices.append([index, name.value.decode(errors="replace"), f"sm_{major}{minor}"])
answer(devices=devices)
"""


def examine(
    program: Program, environment: Mapping[str, str]
) -> tuple[Driver | None, list[Device], list[Finding]]:
    plan = program.setting.plan
    vendored = [program.path(runfile) for runfile in plan["vendored_drivers"]]
    searches = [each for each in plan["drivers"] if each["library"] in CUDA.driver]
    path = driver.find(searches[0], program.environment, vendored)
    if path is None:
        return None, [], []
    outcome = child.ask(_QUERY, path, environment)
    number = outcome.answers.get("version")
    version = f"{number // 1000}.{number % 1000 // 10}" if number else None
    findings = list(_too_old(program, version)) if version else []
    if outcome.status != "ok":
        findings.append(
            Finding(
                "warning",
                "driver-unusable",
                f"The driver {path} does not work: {outcome.problem}",
                "Check with nvidia-smi that it matches the loaded kernel module, and that a"
                f" container or sandbox has {CUDA.device_nodes[0]} and the other device nodes.",
            )
        )
    devices = [Device("NVIDIA", *fields) for fields in outcome.answers.get("devices", [])]
    return Driver(path, version), devices, findings


def _too_old(program: Program, version: str) -> Iterator[Finding]:
    # Within a major version, an older driver runs a newer SDK.
    supported = int(version.partition(".")[0])
    for major, library in program.cuda_majors().items():
        if major > supported:
            least = CUDA.least_driver.get(major)
            wanted = f"driver {least} or later" if least else f"a driver for CUDA {major}"
            yield Finding(
                "error",
                "driver-too-old",
                f"{library['soname']} of {library['origin']} is for CUDA {major}, and the driver"
                f" supports CUDA {version}.",
                f"Install {wanted}, or pin CUDA {supported}.",
            )
