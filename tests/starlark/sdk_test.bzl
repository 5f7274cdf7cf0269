"""`gpu_sdk`, and which SDKs reach a program. Nothing is built, so the files need not exist."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("@rules_python//python:defs.bzl", "py_library")
load("//:defs.bzl", "GpuSdkInfo", "gpu_binary", "gpu_py_binary", "gpu_sdk")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:providers.bzl", "PackagesInfo")
load(":testing.bzl", "analysis_test", "failure_test")

visibility("private")

_MANUAL = {"tags": ["manual"]}

def _root(expect, target, _actions):
    expect.true(target[GpuSdkInfo].root.endswith("/tests/starlark/" + target.label.name.rpartition("_")[2]), target[GpuSdkInfo].root)
    expect.equal(target[DefaultInfo].files.to_list(), target[GpuSdkInfo].files.to_list())

def _reached(expect, target, _actions):
    info = target[PackagesInfo]
    own, nested = [[each.label.rpartition(":")[2] for each in packages.to_list() if each.kind in ("archive", "sdk")] for packages in (info.own, info.nested)]
    expect.equal(own, ["first_a", "second_b", "third_c"])
    expect.equal(nested, ["fourth_d"])
    wheels = [(each.name, each.version, each.root.partition("/starlark/")[2], each.is_gpu, len(each.files.to_list())) for each in info.own.to_list() if each.kind == "wheel"]
    expect.equal(wheels, [("nvidia-cublas", "13.1", "site-packages", True, 3), ("six", "1.17", "plain/site-packages", False, 2)])

def _plans_from_scans_alone(expect, _target, actions):
    (plan,) = [action for action in actions if action.mnemonic == "GpuPlan"]
    names = [file.basename.partition(".")[0] + "." + file.extension for file in plan.inputs.to_list() if file.owner.package == "tests/starlark"]
    expect.equal(sorted(names), ["first_a.gpu_scan", "fourth_d.gpu_scan", "many_ways.gpu_request", "second_b.gpu_scan", "third_c.gpu_scan", "wheel.gpu_scan"])
    expect.true("GpuScan" not in [action.mnemonic for action in actions])

def _settles_a_chain_once(expect, target, _actions):
    kinds = [(each.kind, each.label.rpartition(":")[2]) for each in target[PackagesInfo].own.to_list() if each.kind in ("loose", "sdk")]
    expect.equal(kinds, [("sdk", "second_b"), ("loose", "link_0"), ("loose", "chained_gpu_plan"), ("loose", "loader")])

def _is_unsettled(expect, target, _actions):
    expect.equal(target[PackagesInfo].is_settled, False)

chain_test = analysis_test(_settles_a_chain_once)
unsettled_test = analysis_test(_is_unsettled, extra_target_under_test_aspects = [packages_aspect])
root_test = analysis_test(_root)
reached_test = analysis_test(_reached)
scans_test = analysis_test(_plans_from_scans_alone)

_generator = rule(
    doc = "Uses its dependencies in the build, and passes none on.",
    implementation = lambda ctx: [],
    attrs = {"deps": attr.label_list()},
)

_wrong_root = rule(
    implementation = lambda ctx: [GpuSdkInfo(root = "_main/elsewhere", files = depset(ctx.files.srcs))],
    attrs = {"srcs": attr.label_list(allow_files = True)},
)

def sdk_tests(name):
    """Declares the tests and their subjects.

    Args:
      name: Starts the name of each test.
    """
    for sdk, files in {
        "first_a": ["a/lib/libcudart.so.13", "a/include/cuda.h"],
        "second_b": ["b/lib64/libcufft.so.12"],
        "third_c": ["c/lib/x86_64-linux-gnu/librocblas.so.4", "c/lib/x86_64-linux-gnu/rocblas/a.dat"],
        "fourth_d": ["d/share/a", "d/share/gpu_runfiles/a.json"],
        "fifth_e": ["e/bin/ptxas", "e/binary/a"],
    }.items():
        gpu_sdk(name = sdk, srcs = files, **_MANUAL)
        root_test(name = "%s_root_of_%s" % (name, sdk), target_under_test = sdk)

    py_library(name = "wheel", srcs = ["site-packages/nvidia/a.py"], data = ["site-packages/nvidia/cu13/lib/libcublas.so.13", "site-packages/nvidia_cublas-13.1.dist-info/METADATA"], **_MANUAL)
    py_library(name = "six", srcs = ["plain/site-packages/six.py"], data = ["plain/site-packages/Six-1.17.dist-info/METADATA"], **_MANUAL)
    py_library(name = "bottom", data = [":first_a"], deps = [":wheel", ":six"], **_MANUAL)
    cc_library(name = "native", data = [":second_b"], **_MANUAL)
    cc_binary(name = "tool", deps = [":native"], **_MANUAL)
    native.filegroup(name = "group", srcs = [":third_c", ":launched"], **_MANUAL)
    gpu_binary(name = "launched", binary = "launched.sh", sdks = [":fourth_d"], **_MANUAL)
    _generator(name = "generator", deps = [":fifth_e"], **_MANUAL)
    native.genrule(name = "generated", srcs = [":fifth_e"], outs = ["generated.txt"], cmd = "", **_MANUAL)
    gpu_py_binary(
        name = "many_ways",
        srcs = ["many_ways.py"],
        data = [":tool", ":group", ":generator", ":generated"],
        deps = [":bottom"],
        **_MANUAL
    )
    reached_test(name = name + "_reached", target_under_test = ":many_ways_gpu_plan")
    scans_test(name = name + "_scans", target_under_test = ":many_ways_gpu_plan")

    # Only the program can tell that an SDK is dropped, and that a library is added unseen.
    cc_library(name = "link_0", deps = [":native"], data = ["libkept.so"], **_MANUAL)
    cc_library(name = "link_1", deps = [":link_0"], srcs = ["libprebuilt.so"], **_MANUAL)
    gpu_py_binary(name = "chained", srcs = ["chained.py"], data = [":link_1", ":generator"], **_MANUAL)
    chain_test(name = name + "_chain", target_under_test = ":chained_gpu_plan")
    unsettled_test(name = name + "_unsettled", target_under_test = ":link_1")

    gpu_sdk(name = "empty", **_MANUAL)
    gpu_sdk(name = "scattered", srcs = ["a/include/cuda.h", "@bazel_skylib//:LICENSE"], **_MANUAL)
    _wrong_root(name = "wrong_root", srcs = ["a/include/cuda.h"], **_MANUAL)
    gpu_binary(name = "on_wrong_root", binary = "launched.sh", sdks = [":wrong_root"], **_MANUAL)
    gpu_binary(name = "on_a_library", binary = "launched.sh", sdks = [":wheel"], **_MANUAL)
    for subject, message in {
        "empty": "srcs has no files",
        "on_a_library": "//tests/starlark:wheel is a library or a program, and no SDK",
        "on_wrong_root": "cuda.h, which is not under its root _main/elsewhere",
        "scattered": "Declare a gpu_sdk for each",
    }.items():
        failure_test(name = "%s_%s" % (name, subject), target_under_test = subject, message = message)
