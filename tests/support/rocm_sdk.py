"""ROCm's real headers, its real HIP, and an SDK of fakes that are built against those headers."""

import shutil
from pathlib import Path

from support.commands import REPOSITORY, run
from support.libraries import build_library
from toolbox import cache, conda, debian

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_PACKAGES = (
    "libamdhip64-dev",
    "libhipblas-common-dev",
    "libhipblaslt-dev",
    "libmiopen-dev",
    "librocblas-dev",
    "librocfft-dev",
    "librocrand-dev",
)
_FAKES = REPOSITORY / "tests/support/fakes"
_LIBRARIES = ("hiprtc", "rocblas", "hipblaslt", "MIOpen", "rocfft", "rocrand")

#: HIP's headers serve NVIDIA's platform too, and want to be told which.
FLAGS = ("-D__HIP_PLATFORM_AMD__",)


def _unpack_headers(path: Path) -> None:
    state = path / "apt"
    for part in ("lists/partial", "cache", "parts"):
        (state / part).mkdir(parents=True)
    (state / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {debian.mirror()} sid main\n")
    apt = [
        "apt-get",
        f"-oDir::Etc::SourceList={state}/sources.list",
        f"-oDir::Etc::SourceParts={state}/parts",
        f"-oDir::State::Lists={state}/lists",
        f"-oDir::Cache={state}/cache",
    ]
    cache.run([*apt, "update"])
    cache.run([*apt, "download", *(f"{package}/sid" for package in _PACKAGES)], cwd=state)
    for archive in state.glob("*.deb"):
        cache.run(["dpkg", "-x", archive, path])
    shutil.rmtree(state)


def headers() -> Path:
    title = "ROCm's headers from Debian"
    return cache.folder("rocm-headers", repr(_PACKAGES), title, _unpack_headers) / "usr/include"


def real_hip() -> Path:
    return conda.prefix_with("hip", "hip-runtime-amd=6.3.3")


def build_fake(root: Path, include: Path) -> Path:
    """HIP has all the code, and so one ledger of what is alive. The others only link to it."""
    hip = root / "lib/libamdhip64.so"
    hip.parent.mkdir(parents=True)
    flags = ["-std=gnu++17", "-shared", "-fPIC", f"-Wl,-soname,{hip.name}", *FLAGS]
    run(["c++", *flags, "-isystem", include, _FAKES / "rocm.cpp", "-o", hip])
    for name in _LIBRARIES:
        build_library(hip.with_name(f"lib{name}.so"), "fake", needs=[hip])
    return root
