"""Bazel 9's repository contents cache."""

import dataclasses

import pytest

from support.bazel import MODULE


def test_two_output_bases_share_one_unpacked_sdk(stack, tmp_path):
    if int(stack.bazel("info", "release").stdout.split()[1].partition(".")[0]) < 9:
        pytest.skip("this Bazel has no repository contents cache")
    module = stack.folder / "MODULE.bazel"
    before = module.read_text()
    other = dataclasses.replace(stack, output_base=tmp_path / "output_base")
    try:
        stack.lock(
            "sdks: {one: {sources: [{kind: pypi, packages: [nvidia-cuda-runtime==13.0.96]}]}}"
        )
        module.write_text(
            before.partition("gpu.sdks(")[0] + module.read_text().removeprefix(MODULE)
        )
        files = set()
        for each in (stack, other):
            each.bazel("query", "deps(@one, 1)")
            library = each.repository("one.linux-x86_64") / "lib/libcudart.so.13"
            files.add(library.resolve(strict=True))
        assert len(files) == 1
    finally:
        other.bazel("shutdown")
        module.write_text(before)
