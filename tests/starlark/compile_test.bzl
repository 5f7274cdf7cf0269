"""What the rules that compile run and refuse. Nothing is built, so the files need not exist."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")
load("@rules_cc//cc:cc_toolchain_config_lib.bzl", "tool_path")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_python//python:defs.bzl", "py_library")
load("//:defs.bzl", "gpu_binary", "gpu_cc_library", "gpu_cc_wheel", "gpu_kernel", "gpu_py_extension", "gpu_sdk")
load("//launcher/rules/private:locked.bzl", "locked_archive", "locked_sdk")
load(":testing.bzl", "analysis_test", "failure_test")

visibility("private")

_MANUAL = {"tags": ["manual"]}

_RUNTIME = ["include/cuda_runtime.h", "include/crt/host_config.h", "lib/libcudart.so.13"]
_NVCC = ["bin/nvcc", "bin/cudafe++", "bin/fatbinary", "bin/ptxas", "nvvm/bin/cicc", "nvvm/libdevice/libdevice.10.bc"]
_CUDA_CLANG = ["bin/clang-19", "include/cuda.h", "lib/clang/19/include/__clang_cuda_runtime_wrapper.h"]
_HIP = ["include/hip/hip_runtime.h", "lib/libamdhip64.so.6"]
_CLANG = ["lib/llvm/bin/" + name for name in ("clang", "lld", "clang-offload-bundler")] + [
    "lib/llvm/lib/clang/18/include/__clang_cuda_runtime_wrapper.h",
    "amdgcn/bitcode/ocml.bc",
    "amdgcn/bitcode/oclc_isa_version_90a.bc",
    "amdgcn/bitcode/oclc_isa_version_942.bc",
]

def _compile_action(actions):
    (action,) = [each for each in actions if each.mnemonic == "GpuCompile"]
    return action

def _compiles_no_device_code(expect, _target, actions):
    expect.equal([each.mnemonic for each in actions if each.mnemonic in ("GpuCompile", "GpuDeviceCode")], [])

def _takes_nvccs_flags_to_clang(expect, _target, actions):
    argv = _compile_action(actions).argv
    expect.true([word for word in argv if word.endswith("/locked/bin/clang-19")], argv)
    expect.true("ptxas_flags=-lineinfo -v --warn-on-spills --maxrregcount=32" in argv, argv)
    expect.equal([word for word in argv if "relaxed" in word or "-Xcompiler" in word or word == "-DOWN"], ["-DOWN"])
    flags = {action.outputs.to_list()[0].basename: action.content for action in actions}
    expect.true(flags["clang_host.params"].endswith('"-mavx2"\n'), flags["clang_host.params"])
    expect.true(flags["clang_device.params"].endswith('"-gline-tables-only"\n'), flags["clang_device.params"])

left_out_test = analysis_test(_compiles_no_device_code)
clang_flags_test = analysis_test(_takes_nvccs_flags_to_clang)

def _cross_test(ctx):
    env = analysistest.begin(ctx)
    action = _compile_action(analysistest.target_actions(env))
    inputs = [file.path.partition("tests/starlark/")[2] for file in action.inputs.to_list()]
    asserts.equals(env, ["x86/" + each for each in sorted(_NVCC)], sorted([each for each in inputs if each.startswith("x86/")]))
    asserts.equals(env, ["arm/" + each for each in sorted(_RUNTIME[:2])], sorted([each for each in inputs if each.startswith("arm/")]))
    asserts.true(env, [word for word in action.argv if word.endswith("tests/starlark/x86/bin/nvcc")])
    carried = [file.path.partition("tests/starlark/")[2] for file in analysistest.target_under_test(env)[DefaultInfo].default_runfiles.files.to_list()]
    asserts.true(env, "arm/lib/libcudart.so.13" in carried and "x86/lib/libcudart.so.13" not in carried)
    return analysistest.end(env)

_ARM = {
    "//command_line_option:extra_toolchains": [str(Label(":arm_toolchain"))],
    "//command_line_option:platforms": str(Label(":arm")),
}

cross_test = analysistest.make(_cross_test, config_settings = _ARM)

def _new_gcc_test(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, "nvcc 13.0 takes GCC up to 15, and the C++ toolchain's is 16")
    return analysistest.end(env)

new_gcc_test = analysistest.make(_new_gcc_test, expect_failure = True, config_settings = _ARM)

def _archs_test(ctx):
    env = analysistest.begin(ctx)
    argv = _compile_action(analysistest.target_actions(env)).argv
    asserts.equals(env, ctx.attr.archs, [word.rpartition("=")[2] for word in argv if word.startswith(("--generate-code", "--offload-arch"))])
    return analysistest.end(env)

archs_test = analysistest.make(_archs_test, attrs = {"archs": attr.string_list()})
flagged_archs_test = analysistest.make(_archs_test, attrs = {"archs": attr.string_list()}, config_settings = {str(Label("//:archs")): ["sm_90", "gfx90a"]})

def _shares_torchs_settings(expect, _target, actions):
    (flags,) = [action.content for action in actions if action.outputs.to_list()[0].basename == "host.params"]
    expect.true('"-D_GLIBCXX_USE_CXX11_ABI=0"' in flags, flags)
    expect.true('"-DTORCH_EXTENSION_NAME=_old_torch"' in flags, flags)
    expect.true("-std=c++17" in _compile_action(actions).argv)

def _carries_no_compiler(expect, target, _actions):
    expect.equal(sorted([file.basename for file in target[DefaultInfo].default_runfiles.files.to_list()]), ["all.json", "hip_runtime.h", "libamdhip64.so.6"])

_OF_THEROCK = ["lib/llvm/bin/clang-22", "lib/rocm_sysdeps/lib/librocm_sysdeps_z.so.1"]

def _has_what_clang_starts_and_loads(expect, _target, actions):
    inputs = [file.path.partition("/locked/")[2] for file in _compile_action(actions).inputs.to_list()]
    expect.equal([each for each in _OF_THEROCK if each in inputs], _OF_THEROCK)

def _tree_artifact(ctx):
    tree = ctx.actions.declare_directory(ctx.label.name)
    ctx.actions.run_shell(outputs = [tree], command = "true")
    return [DefaultInfo(files = depset([tree]))]

_tree = rule(implementation = _tree_artifact)

therock_test = analysis_test(_has_what_clang_starts_and_loads)
torch_test = analysis_test(_shares_torchs_settings)
carried_test = analysis_test(_carries_no_compiler)

_toolchain_config = rule(
    implementation = lambda ctx: [cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        compiler = "gcc",
        cxx_builtin_include_directories = ["/usr/lib/gcc/aarch64-linux-gnu/16/include"],
        target_cpu = "aarch64",
        target_libc = "glibc",
        target_system_name = "aarch64-linux-gnu",
        tool_paths = [tool_path(name = name, path = "/cross/" + name) for name in ("ar", "cpp", "gcc", "ld", "nm", "objdump", "strip")],
        toolchain_identifier = "cross",
    )],
)

def _declare_cross_build():
    native.platform(name = "arm", constraint_values = ["@platforms//os:linux", "@platforms//cpu:aarch64"])
    native.filegroup(name = "nothing")
    _toolchain_config(name = "arm_config")
    files = {kind + "_files": ":nothing" for kind in ("all", "compiler", "dwp", "linker", "objcopy", "strip")}
    cc_toolchain(name = "arm_cc", toolchain_config = ":arm_config", **(files | _MANUAL))
    native.toolchain(name = "arm_toolchain", toolchain = ":arm_cc", toolchain_type = "@bazel_tools//tools/cpp:toolchain_type", target_compatible_with = ["@platforms//cpu:aarch64"])
    gpu_sdk(name = "either", srcs = select({
        "@platforms//cpu:aarch64": ["arm/" + each for each in _RUNTIME + _NVCC],
        "//conditions:default": ["x86/" + each for each in _RUNTIME + _NVCC],
    }), **_MANUAL)

def _locked(name, files, versions = {"all": ""}, **attributes):
    archives = ["%s_files/%s" % (name, each) for each in versions]
    for archive, version in zip(archives, versions.values()):
        record = "share/gpu_runfiles/%s.json" % archive.rpartition("/")[2]
        locked_archive(name = archive, srcs = ["locked/" + each for each in files + [record]], version = version, **_MANUAL)
    locked_sdk(name = name, srcs = archives, **(attributes | _MANUAL))

def _wheel(name, version, files):
    paths = files + ["%s-%s.dist-info/METADATA" % (name, version)]
    py_library(name = "%s_%s" % (name, version), data = ["%s/site-packages/%s" % (version, each) for each in paths], **_MANUAL)

def compile_tests(name):
    """Declares the tests and their subjects.

    Args:
      name: Starts the name of each test.
    """
    _declare_cross_build()
    versions = {"nvidia-cuda-nvcc": "13.0.88", "nvidia-nvvm": "13.0.88"}
    _locked("cuda", _RUNTIME + _NVCC, versions = versions)
    _locked("drifted", _RUNTIME + _NVCC, versions = versions | {"nvidia-nvvm": "13.4.1"})
    _locked("future", _RUNTIME + _NVCC, versions = {"cuda_nvcc": "13.9.0"})
    _locked("hip", _HIP)
    _locked("clang", _CLANG, versions = {"clang": ""})
    locked_sdk(name = "rocm", srcs = [":hip_files/all", ":clang_files/clang"], runtimes = {"hip": ["all"]}, **_MANUAL)
    _locked("pruned", _HIP + _CLANG, gfx = ["gfx942"])
    for kind in ("whl", "conda", "deb", "tar.xz"):
        _locked("runtime_of_" + kind, _RUNTIME, types = [kind])
    _locked("hip_of_deb", _HIP, types = ["deb"])

    def library(subject, sdk, **attributes):
        gpu_cc_library(name = subject, srcs = ["k.cu"], sdk = sdk, **(attributes | _MANUAL))
        return {"name": "%s_%s" % (name, subject), "target_under_test": subject}

    cross_test(**library("cross", ":either"))
    new_gcc_test(**library("new_gcc", ":cuda"))
    carried_test(**library("carried", ":rocm", archs = ["gfx942"]))
    archs_test(archs = ["sm_75", "compute_75"], **library("nvccs_default", ":cuda"))
    archs_test(archs = ["sm_90a", "sm_80", "compute_80"], **library("as_for_torch", ":cuda", archs = ["9.0a;8.0+PTX"]))
    archs_test(archs = ["gfx942"], **library("the_locks_gfx", ":pruned"))
    archs_test(archs = ["sm_130"], **library("later_nvcc", ":future", archs = ["sm_130"]))
    archs_test(archs = ["gfx90a:xnack+"], **library("features", ":rocm", archs = ["gfx90a:xnack+", "sm_90a"]))
    flagged_archs_test(archs = ["sm_90"], **library("flag", ":cuda"))
    flagged_archs_test(archs = ["gfx90a"], **library("flag_beats_gfx", ":pruned"))
    flagged_archs_test(archs = ["compute_80"], **library("archs_beat_flag", ":cuda", archs = ["compute_80"]))

    for number, (sdk, archs, message) in enumerate([
        (":runtime_of_whl", [], "Add nvidia-cuda-nvcc, nvidia-nvvm and"),
        (":runtime_of_conda", [], "Add cuda-nvcc-impl to gpu.yaml"),
        (":runtime_of_deb", [], "Add cuda-nvcc-MAJOR-MINOR"),
        (":runtime_of_tar.xz", [], "since it lacks nvcc, cicc, cudafe++, fatbinary, ptxas, libdevice. Add cuda_nvcc,"),
        (":hip_of_deb", ["gfx942"], "Add AMD's rocm-llvm"),
        (":cuda", ["gfx942"], "`archs` has no architecture for CUDA"),
        (":pruned", ["sm_90"], "`archs` has no architecture for ROCm"),
        (":rocm", [], "Add one, such as gfx942"),
        (":cuda", ["native"], "Only --@gpu_runfiles//:archs takes native"),
        (":cuda", ["90"], "which is no architecture. Write it like sm_90"),
        (":cuda", ["sm_70"], "nvcc 13.0 can't compile for sm_70. It has sm_75, "),
        (":rocm", ["gfx950"], "can't compile for gfx950. It has gfx90a, gfx942"),
        (":drifted", [], "Pin nvidia-nvvm to 13.0.88"),
        (":nothing", [], "has no CUDA or ROCm library"),
    ]):
        failure_test(message = message, **library("refused_%d" % number, sdk, archs = archs))
    failure_test(message = "nvcc can't take a path with \"$\"", **(library("a$b", ":cuda") | {"name": name + "_odd_name"}))

    for number, (archs, supported, wanted) in enumerate([
        (["sm_80", "sm_90", "compute_90"], ["sm_90", "sm_100"], ["sm_90", "compute_90"]),
        (["8.0", "9.0"], ["9.0a"], ["sm_90a"]),
        (["sm_90a"], ["sm_80", "sm_90"], ["sm_90"]),
    ]):
        archs_test(archs = wanted, **library("supported_%d" % number, ":cuda", archs = archs, supported_archs = supported))
    archs_test(archs = ["gfx90a:xnack+"], **library("supported_gfx", ":rocm", archs = ["gfx90a:xnack+", "gfx942"], supported_archs = ["gfx90a"]))
    left_out_test(**library("unsupported", ":cuda", archs = ["sm_80"], supported_archs = ["sm_90a"], rdc = True))
    left_out_test(**library("other_vendors", ":rocm", supported_archs = ["sm_90a"]))

    _locked("with_clang", _RUNTIME + _NVCC + _CUDA_CLANG, versions = versions)
    nvccs = ["-lineinfo", "-Xptxas -v,--warn-on-spills", "-maxrregcount=32", "--expt-relaxed-constexpr", "-Xcompiler=-mavx2", "-DOWN"]
    clang_flags_test(**library("for_clang", ":with_clang", cuda_compiler = " Clang", copts = nvccs))
    for number, (sdk, attributes, message) in enumerate([
        (":cuda", {}, "nor the C++ toolchain has one. Add conda-forge's clang-22"),
        (":with_clang", {"lto": True}, "clang can't write what lto = True needs"),
        (":with_clang", {"archs": ["sm_100a"]}, "clang 19 can't compile CUDA for sm_100a. That takes clang 20"),
        (":with_clang", {"archs": ["sm_70"]}, "can't compile for sm_70"),
        (":with_clang", {"rdc": True}, "needs nvcc and nvlink for the device link"),
    ]):
        failure_test(message = message, **library("clang_refused_%d" % number, sdk, cuda_compiler = "clang", **attributes))

    gpu_sdk(name = "cuda_12", srcs = ["cuda_12/" + each.replace(".13", ".12") for each in _RUNTIME + _NVCC], **_MANUAL)
    library("of_cuda_12", ":cuda_12")
    library("of_cuda_13", ":cuda")
    cc_library(name = "between", deps = [":of_cuda_12"], **_MANUAL)
    failure_test(message = "starlark:mixed: it would link 2 CUDA runtimes", **library("mixed", ":cuda", deps = [":between"]))
    library("above_cuda_12", ":cuda_12", deps = [":between"])
    failure_test(message = "direct: it would link 2 CUDA runtimes", **library("direct", ":cuda", deps = [":above_cuda_12"]))
    cc_binary(name = "plain_mixed", deps = [":of_cuda_13", ":between"], **_MANUAL)
    gpu_binary(name = "wrapped_mixed", binary = ":plain_mixed", **_MANUAL)
    failure_test(name = name + "_wrapped_mixed", target_under_test = "wrapped_mixed", message = "cuda_12/lib/libcudart.so.12, through ")

    _wheel("cutlass", "4.0", ["cutlass_library/source/include/cute/tensor.hpp"])
    message = "gpu_cc_wheel of it in `deps`, with includes = [\"cutlass_library/source/include\"]"
    failure_test(message = message, **library("unusual_headers", ":cuda", wheels = [":cutlass_4.0"]))
    for subject, includes, message in [
        ("no_includes", [], "Give `includes`, such as cutlass_library/source/include"),
        ("wrong_includes", ["include"], "`includes` has \"include\", and "),
    ]:
        gpu_cc_wheel(name = subject, wheel = ":cutlass_4.0", includes = includes, **_MANUAL)
        failure_test(name = "%s_%s" % (name, subject), target_under_test = subject, message = message)

    _tree(name = "tree.cu", **_MANUAL)
    library("for_sm_80", ":cuda", archs = ["sm_80"], rdc = True)
    _locked("therock", _HIP + _CLANG + _OF_THEROCK)
    therock_test(**library("on_therock", ":therock", archs = ["gfx942"]))
    for number, (attributes, message) in enumerate([
        ({"copts": ["-cudart=static"]}, "Set runtime = \"static\""),
        ({"copts": ["--cudart static"]}, "Set runtime = \"static\""),
        ({"cuda_compiler": "gcc"}, "It takes \"nvcc\" or \"clang\""),
        ({"linkopts": ["-lcublas"]}, "Put @SDK//cc:cublas in `deps`"),
        ({"linkopts": ["-lnvidia-ml"]}, "Put @SDK//cc:nvml in `deps`"),
        ({"copts": ["-dlto"]}, "Set lto = True"),
        ({"copts": ["-rdc=true"]}, "Set rdc = True"),
        ({"copts": ["-arch=sm_90"], "rdc": True}, "Put the architecture in `archs`"),
        ({"device_linkopts": ["-w"]}, "no device link. Set rdc = True"),
        ({"device_srcs": [":tree.cu"]}, "is a tree artifact"),
        ({"lto": True}, "needs libnvvm.so"),
        ({"runtime": "static"}, "has no static runtime. Add cuda-cudart-static"),
        ({"deps": [":for_sm_80"], "runtime": "static"}, "Set runtime = \"static\" there too"),
        ({"archs": ["sm_90"], "deps": [":for_sm_80"], "rdc": True}, "Give both the same `archs`"),
    ]):
        failure_test(message = message, **library("misused_%d" % number, ":cuda", **attributes))
    for format, message in {"cubin": "is for one architecture", "hsaco": "CUDA has no format hsaco"}.items():
        gpu_kernel(name = "as_" + format, src = "k.cu", sdk = ":cuda", archs = ["sm_80", "sm_90"], format = format, **_MANUAL)
        failure_test(name = "%s_as_%s" % (name, format), target_under_test = "as_" + format, message = message)

    cc_library(name = "python_headers", **_MANUAL)
    _wheel("torch", "2.5.1", ["torch/include/torch/torch.h", "nvidia/cu13/lib/libcudart.so.13"])
    _wheel("torch", "2.8.0", ["torch/include/torch/torch.h", "nvidia/cuda_runtime/lib/libcudart.so.12"])
    for subject, sdk, wheels in [("_old_torch", ":cuda", "torch_2.5.1"), ("_other_major", ":cuda", "torch_2.8.0"), ("_other_vendor", ":pruned", "torch_2.8.0"), ("_no_nvcc", None, "torch_2.5.1")]:
        gpu_py_extension(name = subject, srcs = ["k.cu"], sdk = sdk, wheels = [wheels], python_headers = ":python_headers", **_MANUAL)
    torch_test(name = name + "_torch", target_under_test = ":_old_torch_objects")
    for subject, message in {
        "_no_nvcc": "to the requirements and to `wheels`",
        "_other_major": "torch 2.8.0 is built for CUDA 12, and",
        "_other_vendor": "torch 2.8.0 is not built for ROCm",
    }.items():
        failure_test(name = name + subject, target_under_test = subject + "_objects", message = message)
