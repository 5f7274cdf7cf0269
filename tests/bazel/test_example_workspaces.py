"""The examples for the vendors' own servers, with small archives of the same names and layouts."""

import pytest

from gpu_runfiles._lock import requirements
from support import examples
from support.libraries import build_library
from support.packages import tarball
from support.vendor_sites import publish_deb, publish_redist

#: Each example's library, the package that has it, and the folder that it is in there.
LIBRARIES = {
    "cuda-12": ("libcudnn.so.9", "cudnn", "lib"),
    "cuda-13": ("libcudnn.so.9", "cudnn", "lib"),
    "rocm-6.3": ("librocblas.so.4", "rocblas", "opt/rocm-6.3.4/lib"),
    "rocm-7.14": ("librocblas.so.5", "amdrocm-blas7.14", "opt/rocm/core-7.14/lib"),
    "therock": ("librocblas.so.5", "", "lib"),
}


def publish(folder, source, platforms, contents: dict[str, dict]) -> None:
    if source.kind == "archive":
        folder.mkdir()
        (folder / source.url.rpartition("/")[2]).write_bytes(tarball(contents[""], "gz"))
    for package in source.packages:
        files = contents.get(package, {f"share/{package}": b""})
        if source.kind == "apt":
            publish_deb(folder, package, "1", files, suite=source.suite)
        for platform in platforms if source.kind == "redist" else ():
            options = {"platform": platform.redist, "variant": source.variant}
            publish_redist(folder, source.version, package, files, **options)


def test_no_example_is_left_out():
    tested_elsewhere = {"kernels-cuda", "kernels-rocm", "torch"}
    folders = {path.name for path in examples.FOLDER.iterdir() if path.is_dir()}
    assert folders == {*LIBRARIES, *tested_elsewhere}


@pytest.mark.parametrize("name", LIBRARIES)
def test_it_locks_builds_and_runs(workspace, site, tmp_path, name):
    soname, package, folder = LIBRARIES[name]
    contents = {f"{folder}/{soname}": build_library(tmp_path / soname, name).read_bytes()}
    examples.copy_into(workspace, name)
    wanted = requirements.read(workspace.folder / "gpu.yaml")
    (sdk,) = wanted.sdks
    for source in sdk.sources:
        publish(site.folder / source.name, source, wanted.platforms, {package: contents})
    mirrors = {source.mirror_variable: f"{site.url}/{source.name}" for source in sdk.sources}

    workspace.bazel("run", "//:gpu.update", env=mirrors)
    workspace.bazel("test", "//...", env=mirrors)
    mapped = workspace.bazel("run", "//:main", env=mirrors).stdout
    assert mapped == f"{workspace.repository(f'{sdk.name}.linux-x86_64')}/lib/{soname}\n"
