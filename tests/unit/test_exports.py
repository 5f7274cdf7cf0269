"""The variables that point an SDK's libraries and tools at its data."""

import shlex
from pathlib import Path

import pytest

from gpu_runfiles._vendors.cuda import CUDA
from gpu_runfiles._vendors.rocm import ROCM
from support.libraries import build_library, write_files
from support.probe import environment_of, launcher, with_original_roots

ROCM_LIBRARIES = ["libamdhip64.so.6", "librocblas.so.4", "libhipblaslt.so.0"]
ROCM_ROOTS = ["ROCM_PATH", "ROCM_HOME", "HIP_PATH"]
DEBIAN = "usr/lib/x86_64-linux-gnu"


def make_sdk(root: Path, files: list[str]) -> Path:
    for name in files:
        if ".so." in name:
            build_library(root / name, "pinned")
        else:
            write_files(root, {name: ""})
    return root


def exports(cli, vendor, *sdks: Path) -> dict[str, Path]:
    """Launches from a shell that has all the variables set for another SDK."""
    names = [export.variable for export in vendor.exports if not export.flag]
    got = environment_of(launcher(cli, *sdks), env=dict.fromkeys(names, "/host"))
    return {name: Path(with_original_roots(got[name])) for name in names if name in got}


@pytest.mark.parametrize(
    ("root", "lib", "data", "expected"),
    [
        pytest.param("", "lib", [], {}, id="no data"),
        pytest.param(
            "opt/rocm-6.3.4",
            "opt/rocm-6.3.4/lib",
            [
                "rocblas/library/TensileLibrary_lazy_gfx942.dat",
                "hipblaslt/library/TensileLibrary_lazy_gfx942.dat",
                "hipblaslt/library/TensileLibrary_lazy_gfx90a.dat",
                "hipblaslt/library/hipblasltExtOpLibrary.dat",
                "llvm/amdgcn/bitcode/ocml.bc",
                "../share/miopen/db/gfx942.db",
                "../share/libdrm/amdgpu.ids",
            ],
            {
                "ROCBLAS_TENSILE_LIBPATH": "rocblas/library",
                "HIPBLASLT_TENSILE_LIBPATH": "hipblaslt/library",
                "HIPBLASLT_EXT_OP_LIBRARY_PATH": "hipblaslt/library/hipblasltExtOpLibrary.dat",
                "HIP_DEVICE_LIB_PATH": "llvm/amdgcn/bitcode",
                "MIOPEN_SYSTEM_DB_PATH": "../share/miopen/db",
                "AMDGPU_ASIC_ID_TABLE_PATHS": "../share/libdrm",
            },
            id="flat",
        ),
        pytest.param(
            "",
            "lib",
            [
                "rocblas/library/gfx942/TensileLibrary_lazy_gfx942.dat",
                "hipblaslt/library/gfx942/TensileLibrary_lazy_gfx942.dat.zlib",
                "hipblaslt/library/gfx942/hipblasltExtOpLibrary_gfx942.dat",
            ],
            {
                "ROCBLAS_TENSILE_LIBPATH": "rocblas/library",
                "HIPBLASLT_TENSILE_LIBPATH": "hipblaslt/library/gfx942",
                "HIPBLASLT_EXT_OP_LIBRARY_PATH": (
                    "hipblaslt/library/gfx942/hipblasltExtOpLibrary_gfx942.dat"
                ),
            },
            id="nested",
        ),
        pytest.param(
            "",
            "lib",
            [
                f"hipblaslt/library/{gfx}/{index}_{gfx}.dat"
                for gfx in ("gfx942", "gfx90a")
                for index in ("TensileLibrary_lazy", "hipblasltExtOpLibrary")
            ],
            {},
            id="nested with two architectures",
        ),
        pytest.param(
            "usr",
            DEBIAN,
            [
                "rocblas/4.4.1/library/TensileLibrary_lazy_gfx942.dat",
                "hipblaslt/library/TensileLibrary_lazy_gfx942.dat",
            ],
            {
                "ROCBLAS_TENSILE_LIBPATH": "rocblas/4.4.1/library",
                "HIPBLASLT_TENSILE_LIBPATH": "hipblaslt/library",
            },
            id="Debian",
        ),
    ],
)
def test_rocm_layouts(cli, tmp_path, root, lib, data, expected):
    make_sdk(tmp_path / lib, [*ROCM_LIBRARIES, *data])
    assert exports(cli, ROCM, tmp_path) == {
        **dict.fromkeys(ROCM_ROOTS, tmp_path / root),
        **{name: (tmp_path / lib / place).resolve() for name, place in expected.items()},
    }


def test_triton_is_given_the_unversioned_hip(cli, tmp_path):
    build_library(tmp_path / "lib/libamdhip64.so.6", "pinned", links=["libamdhip64.so"])
    assert exports(cli, ROCM, tmp_path)["TRITON_LIBHIP_PATH"] == tmp_path / "lib/libamdhip64.so"


def test_data_comes_from_the_sdk_that_serves_its_library(cli, tmp_path):
    data = "lib/rocblas/library/TensileLibrary.dat"
    hip = make_sdk(tmp_path / "hip", ["lib/libamdhip64.so.6", data])
    blas = make_sdk(tmp_path / "blas", ["lib/librocblas.so.4", data])
    got = exports(cli, ROCM, hip, blas)
    assert (got["ROCM_PATH"], got["ROCBLAS_TENSILE_LIBPATH"]) == (hip, (blas / data).parent)


def test_a_link_to_data_that_is_missing_is_not_exported(cli, tmp_path):
    make_sdk(tmp_path, ["lib/libamdhip64.so.6"])
    (tmp_path / "lib/libamdhip64.so").symlink_to("gone")
    assert "TRITON_LIBHIP_PATH" not in exports(cli, ROCM, tmp_path)


@pytest.mark.parametrize(
    ("files", "has_compiler"),
    [
        (["lib/libcurand.so.10"], False),
        (["lib64/libcudart.so.13", "include/cuda.h"], False),
        (["targets/x86_64-linux/lib/libcudart.so.13"], False),
        (["lib/libcudart.so.13", "bin/ptxas"], True),
        (["lib/libcudart.so.13", "nvvm/libdevice/libdevice.10.bc"], True),
    ],
)
def test_cuda_layouts(cli, tmp_path, files, has_compiler):
    names = ["CUDA_HOME", "CUDA_PATH", *["CUDA_ROOT"] * has_compiler]
    assert exports(cli, CUDA, make_sdk(tmp_path, files)) == dict.fromkeys(names, tmp_path)


@pytest.mark.parametrize("has_compiler", [True, False])
@pytest.mark.parametrize(
    ("inherited", "kept"),
    [
        ("", []),
        ("--a=1 --xla_gpu_cuda_data_dir=/host --b", ["--a=1", "--b"]),
        ('--xla_gpu_cuda_data_dir="/the host" --b', ["--b"]),
    ],
)
def test_xla_keeps_its_other_flags(cli, tmp_path, inherited, kept, has_compiler):
    sdk = make_sdk(tmp_path / "a b", ["lib/libcudart.so.13", *["bin/ptxas"] * has_compiler])
    flags = environment_of(launcher(cli, sdk), env={"XLA_FLAGS": inherited}).get("XLA_FLAGS", "")
    assert (
        shlex.split(with_original_roots(flags))
        == kept + [f"--xla_gpu_cuda_data_dir={sdk}"] * has_compiler
    )


def test_a_file_of_xla_flags_and_the_other_vendors_variables_are_left_alone(cli, tmp_path):
    make_sdk(tmp_path, ["lib/libcudart.so.13", "bin/ptxas"])
    given = {"XLA_FLAGS": "/flags.txt", "ROCM_PATH": "/host"}
    assert given.items() <= environment_of(launcher(cli, tmp_path), env=given).items()
