"""What real nvcc and real HIP clang link, and what can be shipped."""

import re

import pytest

from support import compilers
from support.commands import run
from support.compilers import CALLEE_CU, CALLER_CU, VENDORS, architectures, device_code
from support.portable_targets import logged
from toolbox import debian

ARCHS = 'archs = ["sm_90", "gfx90a"]'
MAIN_CC = "void NAME();\nint main(int count, char**) { if (count > 1) NAME(); }"


@pytest.fixture(scope="module", autouse=True)
def toolkits(workspace):
    compilers.set_up(workspace, "nvidia-nvtx==13.0.85", "nvidia-nvshmem-cu13==3.4.5")


def needed(path) -> list[str]:
    return re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "-d", path]).stdout)


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_chain_is_linked_into_a_program_and_into_a_shared_library(workspace, vendor):
    common = f'sdk = "@{vendor}", {ARCHS}, rdc = True'
    workspace.package(
        f"chain_{vendor}",
        f"""
        gpu_cc_library(name = "base", srcs = ["base.cu"], {common})
        gpu_cc_library(name = "middle", device_srcs = ["middle.cpp"], deps = [":base"], {common})
        cc_library(name = "between", deps = [":middle"])
        gpu_cc_library(name = "top", srcs = ["top.cu"], deps = [":between"], {common})
        gpu_cc_binary(name = "program", srcs = ["main.cc"], deps = [":top"], sdk = "@{vendor}")
        gpu_cc_library(name = "whole", srcs = ["whole.cu"], sdk = "@{vendor}", {ARCHS})
        [cc_shared_library(name = each + "_so", deps = [each]) for each in ("top", "whole")]
        cc_binary(name = "dynamic", srcs = ["main.cc"], deps = [":top"], dynamic_deps = [":top_so"])
        gpu_binary(name = "launched", binary = ":dynamic")
        """,
        base_cu="__device__ float base(float x) { return 2 * x; }",
        middle_cpp="__device__ float base(float), callee(float);\n"
        "__device__ float callee(float x) { return base(x); }",
        top_cu=CALLER_CU,
        whole_cu="__global__ void whole() {}",
        main_cc=MAIN_CC,
    )
    workspace.bazel("build", f"//chain_{vendor}:all")
    folder = workspace.built(f"chain_{vendor}")
    files = ("program_unwrapped", "libtop_so.so", "libwhole_so.so", "dynamic")
    assert [len(device_code(folder / name)) for name in files] == [1, 1, 1, 0]
    for name in ("program", "launched"):
        run([folder / name, "launch"])


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_undefined_device_symbol_names_rdc(workspace, vendor):
    build = f"""gpu_cc_binary(name = "p", srcs = ["k.cu", "main.cc"], sdk = "@{vendor}",
                              {ARCHS}, rdc = True)"""
    workspace.package("undefined", build, k_cu=CALLER_CU, main_cc=MAIN_CC)
    said = workspace.bazel("build", "//undefined:p", fails=True).stderr
    assert re.search("(?s)callee.*Set rdc = True on this target and on the one that defines", said)


def test_lto_inlines_across_targets(workspace):
    workspace.package(
        "lto",
        """
        [
            (
                gpu_cc_library(name = way + "_base", srcs = ["callee.cu"], sdk = "@cuda",
                               archs = ["sm_80", "sm_90"], rdc = True, lto = way == "lto"),
                gpu_cc_binary(name = way, srcs = ["k.cu", "main.cc"], deps = [way + "_base"],
                              sdk = "@cuda", archs = ["sm_90", "sm_80"],
                              device_linkopts = ["--no-compress"], rdc = True, lto = way == "lto"),
            )
            for way in ("rdc", "lto")
        ]
        """,
        callee_cu=CALLEE_CU,
        k_cu=CALLER_CU,
        main_cc=MAIN_CC,
    )
    workspace.bazel("build", "//lto:all")
    (plain,), (optimized,) = (
        device_code(workspace.built(f"lto/{way}_unwrapped")) for way in ("rdc", "lto")
    )
    assert (b".text._Z6calleef" in plain, b".text._Z6calleef" in optimized) == (True, False)
    assert b".text._Z11NAME_kernelPf" in optimized
    run([workspace.built("lto/lto"), "launch"])


def test_static_device_libraries_join_the_link(workspace):
    workspace.package(
        "device_libraries",
        """
        gpu_cc_binary(name = "p", srcs = ["k.cu"], sdk = "@cuda", archs = ["sm_90"], rdc = True,
                      deps = ["@cuda//cc:nvshmem", "@cuda//cc:nvshmem_device_static"],
                      device_linkopts = ["--no-compress"])
        """,
        k_cu="""
            #include <nvshmem.h>
            __global__ void child(int* x) { nvshmem_int_p(x, nvshmem_my_pe(), 0); }
            __global__ void parent(int* x) { child<<<1, 1>>>(x); }
            int main(int n, char**) { if (n > 1) nvshmem_init(), parent<<<1, 1>>>(nullptr); }
        """,
    )
    workspace.bazel("run", "//device_libraries:p")
    (linked,) = device_code(workspace.built("device_libraries/p_unwrapped"))
    assert b"nvshmemi_device_state_d" in linked
    assert b"cudaCDP2LaunchDevice" in linked


def test_the_static_runtime_and_libraries_in_no_group(workspace):
    workspace.package(
        "static",
        """
        gpu_cc_binary(name = "p", srcs = ["p.cu"], sdk = "@cuda", runtime = "static")
        gpu_cc_binary(name = "others", srcs = ["others.cc"], sdk = "@cuda",
                      deps = ["@cuda//cc:nvvm", "@cuda//cc:nvtx"])
        """,
        p_cu="int main() { int v; cudaRuntimeGetVersion(&v); return v != CUDART_VERSION; }",
        others_cc="""
            #include <dlfcn.h>
            #include <nvtx3/nvToolsExt.h>
            #include <nvvm.h>
            #include <cstdio>
            int main() {
              int major, minor;
              nvtxMarkA("here");
              Dl_info found;
              dladdr(dlsym(RTLD_DEFAULT, "nvvmVersion"), &found);
              std::puts(found.dli_fname);
              return nvvmVersion(&major, &minor);
            }
        """,
    )
    workspace.bazel("run", "//static:p")
    assert [name for name in needed(workspace.built("static/p_unwrapped")) if "cuda" in name] == []
    assert "libcudart" not in workspace.built("static/p.runfiles_manifest").read_text()
    assert "cuda.linux-x86_64/" in workspace.bazel("run", "//static:others").stdout


def test_kernels_in_each_format(workspace):
    workspace.package(
        "formats",
        f"""
        [gpu_kernel(name = "k_" + format, src = "k.cu", sdk = sdk, {ARCHS}, format = format)
         for format, sdk in [("ptx", "@cuda"), ("cubin", "@cuda"), ("hsaco", "@rocm")]]
        """,
        k_cu='extern "C" __global__ void kernel() {}',
    )
    workspace.bazel("build", "//formats:all")
    assert ".entry kernel" in workspace.built("formats/k_ptx.ptx").read_text()
    for ending, machine in ("cubin", "NVIDIA CUDA"), ("hsaco", "AMD GPU"):
        assert (
            machine
            in run(["readelf", "-h", workspace.built(f"formats/k_{ending}.{ending}")]).stdout
        )


def test_headers_work_as_in_cc_library(workspace):
    build = """
    cc_library(name = "secret", hdrs = ["secret.h"], srcs = ["secret.cc"], defines = ["SECRET"])
    gpu_cc_library(name = "library", srcs = ["library.cu"], hdrs = ["include/api.h"], sdk = "@cuda",
                   textual_hdrs = ["body.txt"], strip_include_prefix = "include",
                   include_prefix = "ours", implementation_deps = [":secret"])
    gpu_cc_binary(name = "p", srcs = ["main.cu"], deps = [":library"], sdk = "@cuda")
    """
    workspace.package(
        "headers",
        build,
        secret_h="int secret();",
        secret_cc="int secret() { return 0; }",
        library_cu='#include "ours/api.h"\n#include "secret.h"\n#include "body.txt"',
        body_txt="int api() { return secret(); }",
        main_cu='#include "ours/api.h"\n#ifndef SECRET\nint main() { return api(); }\n#endif',
    )
    workspace.write({"headers/include/api.h": "int api();"})
    workspace.bazel("run", "//headers:p")


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_edited_header_recompiles_only_the_files_that_read_it(workspace, vendor):
    """Each header is read for one architecture alone, and those are compiled at once."""
    first = '#if __CUDA_ARCH__ == 800 || __gfx908__\n#include "first.h"\n#endif\n'
    first += "__global__ void kernel() {}"
    second = '#if __CUDA_ARCH__ == 900 || __gfx90a__\n#include "./second one.h"\n#endif\n'
    build = f"""gpu_cc_library(name = "l", srcs = glob(["*.cu"]), hdrs = glob(["*.h"]),
                   sdk = "@{vendor}", archs = ["sm_80", "sm_90", "gfx908", "gfx90a"])"""
    workspace.package("edited", build, first_cu=first, second_cu=second, first_h="")
    workspace.write({"edited/second one.h": ""})
    workspace.bazel("build", "//edited:l")
    for header, source in ("first.h", "first.cu"), ("second one.h", "second.cu"):
        workspace.write({f"edited/{header}": "#define EDITED"})
        log = logged(workspace, "build", "//edited:l")
        assert [each["commandArgs"][-3] for each in log if each["mnemonic"] == "GpuCompile"] == [
            f"edited/{source}"
        ]
    assert len(architectures(workspace.built("edited/libl.a"))) == 2


def test_googletest_with_gpus_filters_and_shards(workspace):
    (workspace.folder / "gtest").mkdir()
    sources = debian.unpacked("googletest") / "usr/src/googletest/googletest"
    (workspace.folder / "gtest/it").symlink_to(sources)
    workspace.package(
        "gtest",
        """
        cc_library(name = "main", srcs = ["it/src/gtest-all.cc", "it/src/gtest_main.cc"],
                   textual_hdrs = glob(["it/src/*", "it/include/**/*.h"]), copts = ["-std=c++17"],
                   includes = ["it", "it/include"])
        [gpu_cc_test(name = sdk, srcs = ["test.cu"], deps = [":main"], sdk = "@" + sdk,
                     shard_count = 2, archs = ["sm_90", "gfx90a"], gpus = int(sdk == "cuda"))
         for sdk in ("cuda", "rocm")]
        """,
        test_cu="""
            #include <gtest/gtest.h>
            __global__ void kernel() {}
            TEST(Kernel, First) { printf("on %s\\n", getenv("CUDA_VISIBLE_DEVICES")); }
            TEST(Kernel, Second) {}
            TEST(Kernel, Fails) { FAIL(); }
        """,
    )
    flags = ["--test_output=all", "--test_env=GPU_RUNFILES_DEVICES=5", "//gtest:all"]
    said = workspace.bazel("test", "--test_filter=-*.Fails", *flags).stdout
    assert sorted(re.findall(r"OK \] Kernel.(\w+)", said)) == ["First", "First", "Second", "Second"]
    assert (said.count("Running 1 test from"), said.count("on 5\n")) == (4, 1)
    assert workspace.bazel("test", *flags, fails=True).stdout.count("FAILED in 1 out of 2") == 2
