"""NVIDIA's real headers and libraries, and fakes that are compiled against those headers."""

import functools
from pathlib import Path

from support import wheel_repositories
from support.commands import REPOSITORY, run

_WHEELS = (
    "nvidia-cublas==13.1.1.3",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-nvrtc==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cudnn-cu13==9.24.0.43",
    "nvidia-cufft==12.0.0.61",
    "nvidia-curand==10.4.0.35",
    "nvidia-nvjitlink==13.4.92",
)

SONAMES = {
    "cuda": "libcuda.so.1",
    "cublas": "libcublas.so.13",
    "cudnn": "libcudnn.so.9",
    "cufft": "libcufft.so.12",
    "curand": "libcurand.so.10",
}


@functools.cache
def folders(name: str) -> list[Path]:
    """Returns each wheel's `include` or `lib`."""
    wheels = wheel_repositories.unpacked(*_WHEELS).values()
    return [folder for wheel in wheels for folder in wheel.glob(f"site-packages/nvidia/*/{name}")]


def build_fake(name: str, folder: Path, *flags: object) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    source = "cuda_driver.c" if name == "cuda" else f"cuda_{name}.c"
    path = folder / SONAMES[name]
    includes = [f"-isystem{each}" for each in folders("include")]
    command = ["cc", "-shared", "-fPIC", "-Wall", "-Werror", f"-Wl,-soname,{path.name}", *includes]
    run([*command, "-o", path, REPOSITORY / "tests/support/fakes" / source, *flags, "-lm"])
    return path


def with_real_nvrtc(folder: Path, *fakes: str) -> Path:
    """Makes `folder` an SDK of the real NVRTC, and fakes of libraries that need a GPU."""
    for name in fakes:
        build_fake(name, folder / "lib")
    for libraries in folders("lib"):
        for path in libraries.glob("libnvrtc*.so.*"):
            (folder / "lib" / path.name).symlink_to(path)
    return folder
