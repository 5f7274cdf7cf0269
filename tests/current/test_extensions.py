"""Device code on today's Bazel and rules_cc, against torch from `pip.parse`."""

import json

from support import compilers
from support.compilers import VENDORS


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
