"""What is wrong with NVIDIA's driver."""

from collections.abc import Iterator, Mapping

from gpu_runfiles._doctor.program import Program
from gpu_runfiles._doctor.report import Device, Driver, Finding
from gpu_runfiles._gpus import nvidia
from gpu_runfiles._vendors.cuda import CUDA


def examine(
    program: Program, environment: Mapping[str, str]
) -> tuple[Driver | None, list[Device], list[Finding]]:
    plan = program.setting.plan
    vendored = [program.path(runfile) for runfile in plan["vendored_drivers"]]
    path = nvidia.find_driver(program.environment, vendored)
    if path is None:
        return None, [], []
    version, gpus, problem = nvidia.ask(path, environment)
    findings = list(_too_old(program, version)) if version else []
    if problem:
        findings.append(
            Finding(
                "warning",
                "driver-unusable",
                f"The driver {path} does not work: {problem}",
                "Check with nvidia-smi that it matches the loaded kernel module, and that a"
                f" container or sandbox has {CUDA.device_nodes[0]} and the other device nodes.",
            )
        )
    devices = [
        Device("NVIDIA", index, gpu.name, gpu.architecture) for index, gpu in enumerate(gpus)
    ]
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
