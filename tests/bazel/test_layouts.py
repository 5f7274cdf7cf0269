"""Every layout in which the vendors publish ends as one root, with exports that fit it."""

import json
import os
import zipfile
from io import BytesIO
from pathlib import Path

import pytest

from support.bazel import Workspace
from support.commands import run
from support.libraries import build_library
from support.packages import tarball
from support.vendor_sites import publish_deb, publish_redist
from toolbox import debian

PROGRAM = """
import ctypes, json, os, sys
copies = {}
for name in sys.argv[1:]:
    function = ctypes.CDLL(name).which_copy
    function.restype = ctypes.c_char_p
    copies[name] = function().decode()
print(json.dumps({**os.environ, **copies}))
"""


@pytest.fixture
def library(tmp_path):
    """Returns the content of a library. Each test's are its own, so no cache has seen them."""

    def build(soname: str, *needs: str, copy: str = "pinned") -> bytes:
        code = f'const char *origin = "{tmp_path}";'
        needed = [tmp_path / name for name in needs]
        return build_library(tmp_path / soname, copy, needs=needed, code=code).read_bytes()

    return build


def lock(workspace, *sources: dict, platforms=("linux-x86_64",), **sdk) -> dict:
    wishes = {"platforms": platforms, "sdks": {"sdk": {"sources": sources, **sdk}}}
    return workspace.lock(json.dumps(wishes))


def apt(site, *packages: str) -> dict:
    return {"kind": "apt", "url": site.url, "suite": "jammy", "packages": packages}


def redist(site, *packages: str) -> dict:
    return {"kind": "redist", "url": site.url, "version": "12.8.1", "packages": packages}


def archive(site, name: str, content: bytes) -> dict:
    (site.folder / name).write_bytes(content)
    return {"kind": "archive", "url": f"{site.url}/{name}"}


def program_on(workspace, target: str = "@sdk") -> str:
    build = f'gpu_py_binary(name = "main", srcs = ["main.py"], sdks = ["{target}"])'
    workspace.package("on", build, main_py=PROGRAM)
    return "//on:main"


def launch(workspace, *names: str, target: str = "@sdk") -> dict[str, str]:
    """Returns the exports, relative to the SDK's root, and the copy that each name loads."""
    seen = json.loads(workspace.bazel("run", program_on(workspace, target), "--", *names).stdout)
    inside = {
        name: value for name, value in seen.items() if name.startswith(("CUDA", "ROC", "HIP"))
    }
    assert all(os.path.exists(value) for value in inside.values() if "sdk.linux" in value)
    return {name: value.rpartition("sdk.linux-x86_64")[2] for name, value in seen.items()}


def files(workspace, target: str = "@sdk", *flags: str) -> set[str]:
    listing = workspace.bazel("cquery", "--output=files", target, *flags).stdout
    return {
        line.split("/", 2)[2] for line in listing.splitlines() if "share/gpu_runfiles/" not in line
    }


def test_redist_archives_make_one_root_and_per_library_targets(workspace, site, library):
    components = {
        "cuda_cudart": {
            "lib/libcudart.so.12": library("libcudart.so.12"),
            "lib/libcudart.so": "libcudart.so.12",
            "include/cuda_runtime.h": b"",
        },
        "cuda_nvcc": {"bin/ptxas": b"", "nvvm/libdevice/libdevice.10.bc": b""},
        "libnvjitlink": {"lib/libnvJitLink.so.12": library("libnvJitLink.so.12")},
        "libcusparse": {
            "lib/libcusparse.so.12": library("libcusparse.so.12", "libnvJitLink.so.12")
        },
        "libcurand": {"lib/libcurand.so.10": library("libcurand.so.10")},
    }
    for name, contents in components.items():
        publish_redist(site.folder, "12.8.1", name, {**contents, "LICENSE": name.encode()})
    lock(workspace, redist(site, *components))
    seen = launch(workspace, "libcudart.so")
    assert (seen["CUDA_HOME"], seen["CUDA_ROOT"], seen["libcudart.so"]) == ("", "", "pinned")
    assert files(workspace) >= {
        "bin/ptxas",
        "nvvm/libdevice/libdevice.10.bc",
        "include/cuda_runtime.h",
        "lib64/libcudart.so",
        *(f"share/licenses/{name}/LICENSE" for name in components),
    }
    assert launch(workspace, "libcusparse.so", target="@sdk//:cusparse")["CUDA_HOME"] == ""
    assert not {"lib/libcurand.so.10", "bin/ptxas"} & files(workspace, "@sdk//:cusparse")

    lock(workspace, redist(site, "libcusparse"))
    message = workspace.bazel("build", program_on(workspace), fails=True).stderr
    assert "libcusparse.so.12 -> libnvJitLink.so.12\nAdd the package" in message


def test_amds_flat_debs_are_pruned_and_outlive_their_first_output_base(workspace, site, library):
    root = "./opt/rocm-6.3.4"
    kernels = [
        "lib/rocblas/library/TensileLibrary_lazy_{}.dat",
        "lib/rocblas/library/Kernels.so-000-{}-xnack+.hsaco",
        "lib/hipblaslt/library/TensileLibrary_lazy_{}.dat",
        "share/miopen/db/{}130.HIP.fdb.txt",
    ]
    shared = [
        "lib/rocblas/library/TensileLibrary_Type_SS_fallback.dat",
        "lib/hipblaslt/library/hipblasltExtOpLibrary.dat",
        "include/ck/gfx90a.hpp",
    ]
    data = [name.format(gfx) for name in kernels for gfx in ("gfx90a", "gfx942", "gfx1100")]
    contents = {f"{root}/{name}": b"" for name in data + shared} | {
        f"{root}/lib/librocblas.so.4.3": library("librocblas.so.4"),
        f"{root}/lib/librocblas.so.4": "/opt/rocm-6.3.4/lib/librocblas.so.4.3",
        f"{root}/lib/libhipblaslt.so.0": library("libhipblaslt.so.0"),
        f"{root}/amdgcn": "/opt/rocm/lib/llvm/amdgcn",
    }
    publish_deb(site.folder, "rocblas", "4.3", contents, "rocm-device-libs, rocm")
    publish_deb(site.folder, "rocm", "6.3", {})
    publish_deb(site.folder, "rocm-device-libs", "1", {f"{root}/lib/llvm/amdgcn/bitcode/a.bc": b""})

    lock(workspace, apt(site, "rocblas"), gfx=["gfx1030"])
    message = workspace.bazel("build", "@sdk", fails=True).stderr
    assert "no kernels for gfx1030. It has them for gfx1100, gfx90a, gfx942." in message

    lock(workspace, apt(site, "rocblas"), gfx=["gfx942"])
    assert files(workspace) & {*data, *shared} == {*(k.format("gfx942") for k in kernels), *shared}
    expected = {
        "librocblas.so": "pinned",
        "ROCM_PATH": "",
        "HIP_DEVICE_LIB_PATH": "/amdgcn/bitcode",
        "ROCBLAS_TENSILE_LIBPATH": "/lib/rocblas/library",
        "HIPBLASLT_TENSILE_LIBPATH": "/lib/hipblaslt/library",
        "HIPBLASLT_EXT_OP_LIBRARY_PATH": "/lib/hipblaslt/library/hipblasltExtOpLibrary.dat",
    }
    assert launch(workspace, "librocblas.so").items() >= expected.items()

    vendor = f"--vendor_dir={site.folder.parent / 'vendored'}"
    workspace.bazel("vendor", vendor, "//on:main")
    workspace.bazel("clean", "--expunge")
    site.intercept = lambda request: request.send_error(503) or True
    second = Workspace(workspace.folder, site.folder.parent / "second_output_base")
    try:
        assert launch(second, "librocblas.so").items() >= expected.items()
        assert "lib/librocblas.so.4" in files(second, "@sdk", vendor, "--repository_cache=")
    finally:
        second.bazel("clean", "--expunge")


@pytest.mark.parametrize("gfx", [["gfx942"], ["gfx90a", "gfx942"]])
def test_device_packages_overlay_a_host_package(workspace, site, library, gfx):
    root = "./opt/rocm/core-7.14"
    host = {
        f"{root}/lib/{name}": library(name) for name in ("librocblas.so.5", "libhipblaslt.so.1")
    }
    publish_deb(site.folder, "amdrocm-blas-host7.14", "7.14", host)
    devices = {name: f"amdrocm-blas7.14-{name}" for name in ("gfx90a", "gfx942", "gfx1100")}
    for name, package in devices.items():
        names = [
            f"lib/rocblas/library/{name}/TensileLibrary_lazy_{name}.dat.zlib",
            f"lib/hipblaslt/library/{name}/TensileLibrary_lazy_{name}.dat.zlib",
            f"lib/hipblaslt/library/{name}/hipblasltExtOpLibrary_{name}.dat",
            f".kpack/blas_lib_{name}.kpack",
        ]
        contents = {f"{root}/{each}": site.url.encode() for each in names}
        publish_deb(site.folder, package, "7.14", contents, "amdrocm-blas-host7.14")
    publish_deb(site.folder, "amdrocm-blas7.14", "7.14", {}, ", ".join(devices.values()))
    lock(workspace, apt(site, "amdrocm-blas7.14"), gfx=gfx)

    seen = launch(workspace, "libhipblaslt.so", target="@sdk//:hipblaslt")
    assert seen["ROCBLAS_TENSILE_LIBPATH"] == "/lib/rocblas/library"
    nested = "/lib/hipblaslt/library/gfx942"
    assert (seen.get("HIPBLASLT_TENSILE_LIBPATH"), seen.get("HIPBLASLT_EXT_OP_LIBRARY_PATH")) == (
        (nested, f"{nested}/hipblasltExtOpLibrary_gfx942.dat") if len(gfx) == 1 else (None, None)
    )
    assert not [path for path in site.requests if "gfx1100" in path]
    real = workspace.repository("sdk.linux-x86_64")
    assert sorted(os.listdir(real / ".kpack")) == [f"blas_lib_{name}.kpack" for name in gfx]


@pytest.mark.parametrize(("top", "kind"), [("./", "tar.gz"), ("wrapper/opt/rocm-6.3.4/", "zip")])
def test_any_archive(workspace, site, library, top, kind):
    contents = {f"{top}lib/libamdhip64.so.7": library("libamdhip64.so.7"), f"{top}bin/hipcc": b""}
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as zip_file:
        for name, content in contents.items():
            zip_file.writestr(name, content)
    content = packed.getvalue() if kind == "zip" else tarball(contents, "gz")
    lock(workspace, archive(site, f"therock.{kind}", content), gfx=["gfx90a"])
    assert files(workspace, "@sdk//:hip") == {
        "lib/libamdhip64.so.7",
        "lib/libamdhip64.so",
        "bin/hipcc",
    }


def test_only_the_target_platform_is_fetched(workspace, site):
    for platform in ("linux-x86_64", "linux-sbsa"):
        contents = {f"share/{platform}": site.url.encode()}
        publish_redist(site.folder, "12.8.1", "cuda_cudart", contents, platform=platform)
    constraints = '["@platforms//os:linux", "@platforms//cpu:aarch64"]'
    workspace.package("arm", f'platform(name = "arm", constraint_values = {constraints})')

    lock(workspace, redist(site, "cuda_cudart"), platforms=["linux-x86_64", "linux-aarch64"])
    assert files(workspace, "@sdk", "--platforms=//arm") == {"share/linux-sbsa"}
    assert not [path for path in site.requests if "x86_64" in path]
    assert files(workspace) == {"share/linux-x86_64"}

    lock(workspace, redist(site, "cuda_cudart"))
    message = workspace.bazel("build", "@sdk", "--platforms=//arm", fails=True).stderr
    assert "Add that to `platforms` in gpu.yaml" in message


def test_two_archives_with_different_libraries_at_one_path(workspace, site, library):
    for name, copy in (("first", "one"), ("same", "one"), ("second", "two")):
        contents = {"./usr/lib/libcudart.so.12": library("libcudart.so.12", copy=copy)}
        publish_deb(site.folder, name, "1", contents | {"./usr/README": name.encode()})
    lock(workspace, apt(site, "first", "same"))
    names = {f"{lib}/libcudart.so{version}" for lib in ("lib", "lib64") for version in ("", ".12")}
    assert files(workspace) == {*names, "README"}
    lock(workspace, apt(site, "first", "second"))
    message = workspace.bazel("build", "@sdk", fails=True).stderr
    assert "first and second hold different files at lib/libcudart.so.12" in message


def test_an_archive_cannot_write_outside(workspace, site, tmp_path):
    lock(workspace, archive(site, "bad.tar", tarball({f"{'../' * 20}{tmp_path}/planted": b""})))
    message = workspace.bazel("build", "@sdk", fails=True).stderr
    assert "Can't unpack bad.tar" in message
    assert "leads out of the archive" in message
    assert not (tmp_path / "planted").exists()


@pytest.mark.skipif(not debian.is_this_system(), reason="takes Debian's address from apt")
def test_debians_rocm_compiles_with_hiprtc(workspace, checkout):
    packages = ["libamdhip64-5", "libhiprtc-builtins5"]
    lock(
        workspace,
        {"kind": "apt", "url": debian.mirror(), "suite": "bookworm", "packages": packages},
    )
    workspace.package(
        "debian",
        'gpu_py_binary(name = "main", srcs = ["main.py", "app.py"], sdks = ["@sdk//:hiprtc"])',
        app_py=(checkout / "app/app.py").read_text(),
        main_py="""
            import ctypes, gpu_runfiles
            from debian.app import compile_kernel
            hip = ctypes.CDLL("libamdhip64.so")  # Before ROCm 5.3, hiprtc is part of it.
            code = compile_kernel(hip, "hiprtc", "--gpu-architecture=gfx90a", "Code")
            assert code.startswith(b"\\x7fELF") and b"gfx90a" in code and b"saxpy" in code
            assert not gpu_runfiles.audit().leaks
            print(*gpu_runfiles.audit().vendored, sep="\\n")
        """,
    )
    workspace.bazel("build", "//debian:main")
    mapped = [Path(line) for line in run([workspace.built("debian/main")]).stdout.splitlines()]
    assert {path.parent for path in mapped} == {
        workspace.repository("sdk.linux-x86_64") / "lib/x86_64-linux-gnu"
    }
    assert {path.name.partition(".")[0] for path in mapped} >= {"libamdhip64", "libamd_comgr"}
