"""Device code on today's Bazel and rules_cc, against torch from `pip.parse`."""

import json
import sys
import zipfile

from support import compilers
from support.commands import run
from support.compilers import VENDORS
from support.libraries import build_library


def test_a_torch_extension_takes_the_toolchains_python_headers(stack):
    wheels = ["@pip//torch", "@pip//nvidia_cuda_nvcc", "@pip//nvidia_cuda_cccl"]
    build = compilers.TORCH_BUILD.format(
        wheels=json.dumps(wheels), torch='["@pip//torch"]', more=""
    )
    stack.package("extension", build, **compilers.TORCH_SOURCES)
    assert stack.bazel("run", "//extension:main").stdout == compilers.TORCH_OUTPUT


def test_one_source_runs_on_either_vendors_runtime(stack):
    module = (stack.folder / "MODULE.bazel").read_text()
    compilers.set_up(stack)
    stack.write({"MODULE.bazel": module + compilers.USE_SDKS})
    stack.bazel("build", "//both:all")
    for vendor in VENDORS:
        mapped, text = stack.bazel("run", f"//both:{vendor}").stdout.splitlines()
        assert f"{vendor}.linux-x86_64/" in mapped
        assert text == compilers.AWKWARD_TEXT

    build = 'cc_shared_library(name = "{0}", deps = ["//both:{0}_first"])\n'
    loads = 'load("@rules_cc//cc:cc_shared_library.bzl", "cc_shared_library")\n'
    stack.package("shared", "".join(map(build.format, VENDORS)), loads=loads)
    stack.bazel("build", "//shared:all")
    for vendor in VENDORS:
        assert len(compilers.device_code(stack.built(f"shared/lib{vendor}.so"))) == 1


def test_an_extension_in_a_wheel_takes_the_runtime_that_is_installed_beside_it(stack, tmp_path):
    stack.package(
        "src/mine",
        """
        gpu_py_extension(name = "_ops", srcs = ["ops.cu", "module.cc"],
                         wheels = ["@pip//nvidia_cuda_nvcc", "@pip//nvidia_cuda_cccl"])
        py_package(name = "package", packages = ["src.mine"], deps = [":_ops"])
        py_wheel(name = "wheel", distribution = "mine", version = "1", deps = [":package"],
                 strip_path_prefixes = ["src/"], requires = ["nvidia-cuda-runtime==13.0.96"])
        """,
        loads='load("@rules_python//python:packaging.bzl", "py_package", "py_wheel")\n',
        ops_cu=compilers.VERSION_CU,
        module_cc=compilers.MODULE_CC,
    )
    stack.bazel("build", "//src/mine:wheel")
    (wheel,) = stack.built("src/mine").glob("*.whl")
    assert [name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name] == [
        "mine/_ops.so"
    ]
    run([sys.executable, "-m", "venv", tmp_path / "venv"])
    run([tmp_path / "venv/bin/pip", "install", wheel])
    decoy = build_library(tmp_path / "host/libcudart.so.13", "decoy").parent
    code = "import mine._ops as ops; print(ops.version(), open('/proc/self/maps').read())"
    said = run([tmp_path / "venv/bin/python", "-c", code], env={"LD_LIBRARY_PATH": decoy}).stdout
    (mapped,) = {word for word in said.split() if "libcudart" in word}
    assert (said.split()[0], mapped.startswith(f"{tmp_path}/venv/")) == ("13000", True)
