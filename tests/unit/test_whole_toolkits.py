"""What an SDK holds is served, whatever its name. Its tools' own libraries are not."""

import json
from pathlib import Path

import pytest

from support.commands import run
from support.libraries import build_library, write_files
from support.probe import (
    OPENER,
    build_program,
    environment_of,
    launcher,
    report,
    with_original_roots,
)

UNLISTED = """
    libcheckpoint.so libnvrtc.alt.so.13 libcutensorMp.so.2 libmathdx.so.0 libcupauliprop.so.0
    libcuquantum_next.so.1 libhipdnn_backend.so libhipfile.so.0 librpp.so.2 librdc.so.1
"""
HOSTS_TOOLKIT = """
    TRITON_CUOBJDUMP_PATH TRITON_NVDISASM_PATH TRITON_CUDACRT_PATH TRITON_CUDART_PATH
    TRITON_CUPTI_LIB_PATH TRITON_PTXAS_BLACKWELL_PATH TRITON_LIBDEVICE_PATH NVCC PYTORCH_NVCC
    CUDACXX CUDA_INC_PATH CUDNN_INCLUDE_DIR LLVM_PATH ROCSPARSELT_TENSILE_LIBPATH
"""


@pytest.fixture
def sdk(tmp_path) -> Path:
    build_library(tmp_path / "sdk/lib/libcudart.so.13", "pinned")
    return tmp_path / "sdk"


@pytest.fixture
def host(tmp_path) -> Path:
    return tmp_path / "host"


@pytest.fixture
def ask(cli, probe, sdk, host):
    def answers(*steps, sdks=()):
        command = [*launcher(cli, sdk, *sdks), probe, *steps]
        return report(command, env={"LD_LIBRARY_PATH": host}).answers

    return answers


def test_a_library_that_no_list_names_is_served(ask, sdk, host):
    for name in UNLISTED.split():
        build_library(sdk / "lib" / name, "pinned")
        build_library(host / name, "host")
    assert set(ask(*UNLISTED.split())) == {"pinned"}
    assert ask(host / "libcheckpoint.so", host / "libnvrtc.alt.so.13") == ["host", "pinned"]


def test_cuquantums_wheel_is_a_vendors(ask, host, tmp_path):
    site = write_files(tmp_path / "site", {"custatevec_cu13-1.dist-info/METADATA": ""})
    build_library(site / "cuquantum/lib/libcunewer.so.0", "pinned")
    build_library(host / "libcunewer.so.0", "host")
    assert ask("libcunewer.so.0", sdks=[site]) == ["pinned"]


def test_the_audit_knows_a_library_that_no_list_names(cli, python, sdk, host):
    pinned = build_library(sdk / "lib/libcunewer.so.1", "pinned")
    other = build_library(host / "libcunewer.so.2", "host")
    code = f"""if True:
        import ctypes, gpu_runfiles
        ctypes.CDLL("libcunewer.so.1"), ctypes.CDLL("{other}")
        print(*gpu_runfiles.audit().vendored, "and", *gpu_runfiles.audit().leaks)"""
    assert run([*launcher(cli, sdk), python, "-c", code]).stdout == f"{pinned} and {other}\n"


def test_another_makers_library_is_not_forced_on_the_program(ask, sdk, host):
    needed = build_library(sdk / "lib/libhelper.so.1", "pinned")
    build_library(sdk / "lib/libcufile.so.0", "pinned", needs=[needed])
    names = ["libcurl.so.4", "libssl.so.3", "libhelper.so.1"]
    for name in names:
        build_library(host / name, "host")
    for name in names[:2]:
        build_library(sdk / "lib" / name, "pinned")
    assert ask(*names) == ["host"] * 3


@pytest.mark.parametrize("tool", ["nsight-compute-2025.2.1/host/linux", "profiler/target"])
def test_a_tools_own_libraries_are_not_served(ask, sdk, host, tool):
    build_library(sdk / "extras/CUPTI/lib64/libcupti.so.13", "toolkit")
    for name in ("libcupti.so.13", "libQt6Core.so.6"):
        build_library(sdk / tool / name, "tool")
    build_library(sdk / "lib/libcudnn.so.9", "pinned", code=OPENER)
    build_library(host / "libQt6Core.so.6", "host")
    assert ask("via=libcudnn.so.9", "libcupti.so.13", "libQt6Core.so.6") == ["toolkit", "host"]
    assert ask(sdk / tool / "libcupti.so.13") == ["tool"]


@pytest.mark.parametrize("folder", ["lib", "x86_64-conda-linux-gnu/sysroot/lib64"])
def test_a_compilers_glibc_is_not_served(ask, sdk, folder):
    build_library(sdk / folder / "libpthread-2.28.so", "sysroot", soname="libpthread.so.0")
    build_library(sdk / "lib/libcudnn.so.9", "pinned", code=OPENER)
    assert ask("via=libcudnn.so.9", "libpthread.so.0") == ["anonymous"]


def test_the_networks_libraries_are_the_hosts_if_it_has_them(ask, sdk, host):
    flags = ["-Wl,-rpath,$ORIGIN"]
    build_library(sdk / "lib/libnccl.so.2", "pinned", code=OPENER, flags=flags)
    # No machine has these versions.
    names = ["libibverbs.so.91", "libfabric.so.91", "libucp.so.90"]
    for name in names:
        build_library(sdk / "lib" / name, "pinned")
    assert ask("via=libnccl.so.2", *names) == ["pinned"] * 3
    for name in names:
        build_library(host / name, "host")
    assert ask("via=libnccl.so.2", *names) == ["host"] * 3


def test_a_plugin_may_lack_what_it_needs(cli, ask, sdk, host):
    nccl = build_library(host / "libnccl.so.2", "host")
    build_library(sdk / "lib/libcudss.so.0", "pinned")
    build_library(sdk / "lib/libcudss_commlayer_nccl.so.0", "pinned", needs=[nccl])
    assert ask("libcudss.so.0") == ["pinned"]
    findings = json.loads(run([cli, "doctor", "--json", f"--sdk={sdk}"]).stdout)["findings"]
    notes = [each["message"] for each in findings if each["severity"] == "note"]
    assert [each for each in notes if "libcudss_commlayer_nccl" in each and "libnccl" in each]


def test_a_path_in_one_tree_is_not_sent_to_another_major(ask, sdk, tmp_path):
    (sdk / "lib/libcudart.so").symlink_to("libcudart.so.13")
    old = tmp_path / "old"
    build_library(old / "lib/libcudart.so.12", "old", links=["libcudart.so"])
    paths = [each / "lib/libcudart.so" for each in (old, sdk)]
    assert ask(*paths, sdks=[old]) == ["old", "pinned"]


def test_no_variable_leads_to_the_hosts_toolkit(cli, sdk):
    build_library(sdk / "lib/libamdhip64.so.7", "pinned")
    write_files(sdk, {"bin/nvcc": ""})
    shell = dict.fromkeys(HOSTS_TOOLKIT.split(), "/usr/local/cuda")
    seen = environment_of(launcher(cli, sdk), env=shell)
    assert {name: with_original_roots(seen[name]) for name in shell if name in seen} == {
        "CUDACXX": f"{sdk}/bin/nvcc"
    }


def test_cuda_home_has_the_headers_of_a_conda_prefix(cli, tmp_path):
    target = write_files(tmp_path / "targets/x86_64-linux", {"include/cuda_runtime.h": ""})
    library = build_library(target / "lib/libcudart.so.12", "pinned")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libcudart.so.12").symlink_to(library)
    home = environment_of(launcher(cli, tmp_path))["CUDA_HOME"]
    assert Path(home, "include/cuda_runtime.h").exists()


def test_a_program_links_with_wheels_and_runs_on_the_same_copies(cli, tmp_path):
    site = write_files(tmp_path / "site", {"toolkit-13.dist-info/METADATA": ""})
    names = ["cudart", "nvrtc", "cublas"]
    pinned = {build_library(site / f"nvidia/cu13/lib/lib{name}.so.13", name) for name in names}
    home = environment_of(launcher(cli, site))["CUDA_HOME"]
    flags = [f"-L{home}/lib64", *(f"-l{name}" for name in names)]
    linked = build_program(tmp_path / "linked", flags=flags)
    mapped = report([*launcher(cli, site), linked]).mapped
    assert {path for path in mapped if path.name.endswith(".so.13")} == pinned


def test_an_sdk_with_an_entry_named_nvidia_is_no_set_of_wheels(cli, sdk):
    write_files(sdk, {"nvidia/README": ""})
    assert environment_of(launcher(cli, sdk))["CUDA_HOME"] == str(sdk)


def test_a_thousand_libraries_fit_in_the_table(ask, sdk, tmp_path):
    content = build_library(tmp_path / "libplain_NNN.so.1", "pinned").read_bytes()
    for number in range(100, 1100):
        name = f"libplain_{number:03x}"
        (sdk / f"lib/{name}.so.1").write_bytes(content.replace(b"libplain_NNN", name.encode()))
    assert ask("libplain_100.so.1") == ["pinned"]
