"""NVIDIA's driver, and the devices that it lists."""

from gpu_runfiles._formats.names import Family, driver_release_in_file
from gpu_runfiles._vendors.model import (
    Devices,
    Driver,
    ForwardCompatibility,
    LinkStub,
    SharingDaemon,
)

_MODULE = "/proc/driver/nvidia"

# The version is answered first, since cuInit is the call that may hang.
_QUERY = """
NO_DEVICE, UNKNOWN, CAPABILITY_MAJOR, CAPABILITY_MINOR = 100, 999, 75, 76
# WSL and Jetson have one of the last two in place of that module.
UNIFIED_MEMORY = "/dev/nvidia-uvm", "/dev/dxg", "/dev/nvmap"
cuda = ctypes.CDLL(sys.argv[1])
def call(name, *arguments, allowed=0):
    status = getattr(cuda, name)(*arguments)
    if status == UNKNOWN and not any(map(os.path.exists, UNIFIED_MEMORY)):
        raise OSError(
            f"{name} returned {status}, and /dev/nvidia-uvm is missing. Load its module with"
            " `nvidia-modprobe -u -c=0`, outside any sandbox or container"
        )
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
def megabytes(device):
    size = ctypes.c_size_t()
    if hasattr(cuda, "cuDeviceTotalMem_v2"):
        call("cuDeviceTotalMem_v2", ctypes.byref(size), device)
    return size.value >> 20
version = number("cuDriverGetVersion")
answer(version=f"{version // 1000}.{version % 1000 // 10}" if version else None)
devices = []
for index in range(0 if call("cuInit", 0, allowed=NO_DEVICE) else number("cuDeviceGetCount")):
    device, name = number("cuDeviceGet", index), ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), device)
    major = number("cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
    minor = number("cuDeviceGetAttribute", CAPABILITY_MINOR, device)
    devices.append(dict(name=name.value.decode(errors="replace"), architecture=f"sm_{major}{minor}",
                        uuid=uuid(device), megabytes=megabytes(device)))
answer(devices=devices)
"""

_RELEASE_QUERY = """
nvml, release = ctypes.CDLL(sys.argv[1] + "/libnvidia-ml.so.1"), ctypes.create_string_buffer(96)
if not (nvml.nvmlInit_v2() or nvml.nvmlSystemGetDriverVersion(release, len(release))):
    answer(release=release.value.decode())
"""

_NVRTC_QUERY = """
nvrtc, major, minor, count = ctypes.CDLL(sys.argv[1]), *(ctypes.c_int() for _ in range(3))
nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
answer(version=[major.value, minor.value])
nvrtc.nvrtcGetNumSupportedArchs(ctypes.byref(count))
numbers = (ctypes.c_int * count.value)()
nvrtc.nvrtcGetSupportedArchs(numbers)
answer(architectures=list(numbers))
"""

_NVJITLINK_QUERY = """
major, minor = ctypes.c_uint(), ctypes.c_uint()
ctypes.CDLL(sys.argv[1]).nvJitLinkVersion(ctypes.byref(major), ctypes.byref(minor))
answer(version=[major.value, minor.value])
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
    release_query=_RELEASE_QUERY,
    tool="nvidia-smi",
    least_series={11: 450, 12: 525, 13: 580},
    jit_queries={"libnvrtc.so": _NVRTC_QUERY, "libnvJitLink.so": _NVJITLINK_QUERY},
    compat=ForwardCompatibility(
        packages=r"cuda[-_]compat(-impl|(-\d+)*)",
        note=".note.cuda.fwd_compatibility",
        kernel_release=f"{_MODULE}/version",
        companions={
            "libnvidia-ptxjitcompiler": 0,
            "libnvidia-nvvm": 495,
            "libnvidia-gpucomp": 575,
            "libnvidia-nvvm70": 575,
            "libnvidia-tileiras": 590,
        },
        hosts=Family("libnvidia-ml"),
        # cuInit can still succeed on Maxwell, Pascal and Volta.
        least_architectures={590: 75},
    ),
    link_stubs=(
        # The endings are for code that has a default stream for each thread.
        LinkStub("driver", "libcuda.so.1", _DRIVER_HEADERS, "cu", ("", "_ptds", "_ptsz")),
        LinkStub("nvml", "libnvidia-ml.so.1", ("nvml.h",), "nvml"),
    ),
)

_OF_JETSON = ("/dev/host1x-fence", "/dev/nvgpu", "/dev/nvhost-*", "/dev/nvmap", "/dev/dri")

DEVICES = Devices(
    architecture_prefix="sm_",
    nodes=("/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"),
    files=("/dev/nvidia*", "/dev/dxg", *_OF_JETSON),
    mask="CUDA_VISIBLE_DEVICES",
    signs_of_change=(
        *(f"{_MODULE}/version", f"{_MODULE}/gpus", "/etc/nv_tegra_release"),
        # These list the instances of MIG.
        *(f"{_MODULE}/capabilities/gpu*/mig", f"{_MODULE}/capabilities/gpu*/mig/gi*"),
    ),
    module_release=lambda: driver_release_in_file(f"{_MODULE}/version"),
    order_variables=("CUDA_DEVICE_ORDER",),
    sharing_daemon=SharingDaemon(
        "MPS", "CUDA_MPS_", "CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps", "control"
    ),
)
