"""NVIDIA's driver, and the devices that it lists."""

from gpu_runfiles._formats.names import Family
from gpu_runfiles._vendors.model import Devices, Driver, ForwardCompatibility, LinkStub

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
version = number("cuDriverGetVersion")
answer(version=f"{version // 1000}.{version % 1000 // 10}" if version else None)
devices = []
for index in range(0 if call("cuInit", 0, allowed=NO_DEVICE) else number("cuDeviceGetCount")):
    device, name = number("cuDeviceGet", index), ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), device)
    major = number("cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
    minor = number("cuDeviceGetAttribute", CAPABILITY_MINOR, device)
    devices.append([name.value.decode(errors="replace"), f"sm_{major}{minor}", uuid(device)])
answer(devices=devices)
"""

_DRIVER_HEADERS = ("cuda.h", "cudaEGL.h", "cudaGL.h", "cudaProfiler.h", "cudaVDPAU.h")

DRIVER = Driver(
    libraries=Family("libcuda libcudadebugger libnvcuvid libnvidia-* libnvoptix"),
    main_library="libcuda.so.1",
    folders=(
        "/usr/local/nvidia/lib64",  # GKE
        "/usr/local/nvidia/lib",
        "/usr/lib/wsl/lib",
        "/run/opengl-driver/lib",  # NixOS
    ),
    # Unset, Triton looks in ld.so's cache alone.
    variable="TRITON_LIBCUDA_PATH",
    query=_QUERY,
    tool="nvidia-smi",
    least_series={11: 450, 12: 525, 13: 580},
    compat=ForwardCompatibility(
        packages=r"cuda[-_]compat(-impl|(-\d+)*)",
        note=".note.cuda.fwd_compatibility",
        kernel_release="/proc/driver/nvidia/version",
        companions={"libnvidia-ptxjitcompiler": 0, "libnvidia-nvvm": 495, "libnvidia-gpucomp": 575},
        hosts=Family("libnvidia-ml"),
        # cuInit can still succeed on Maxwell, Pascal and Volta.
        least_architectures={590: 75},
    ),
    link_stubs=(
        # The endings are for code that has a default stream for each thread.
        LinkStub("libcuda.so.1", _DRIVER_HEADERS, "cu", ("", "_ptds", "_ptsz")),
        LinkStub("libnvidia-ml.so.1", ("nvml.h",), "nvml"),
    ),
)

DEVICES = Devices(
    nodes=("/dev/nvidiactl", "/dev/dxg"),
    files=("/dev/nvidia*", "/dev/dxg"),
    mask="CUDA_VISIBLE_DEVICES",
    order_variables=("CUDA_DEVICE_ORDER",),
)
