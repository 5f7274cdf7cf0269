"""Which file each name means, and which sets of files are rejected."""

import shutil

import pytest

from support.commands import refusal
from support.libraries import build_library, write_files
from support.probe import launcher, report

VENDORS_WHEEL = "cublas/site-packages/nvidia/cu13/lib"
FRAMEWORK = "framework/site-packages/framework/lib"


@pytest.fixture
def on_wheels(cli, probe, tmp_path):
    """Gives each folder that the test has made by then as one --sdk."""

    def command() -> list[object]:
        sites = sorted(tmp_path.glob("*/site-packages"))
        for site in sites:
            write_files(site, {f"{site.parent.name}-1.dist-info/METADATA": ""})
        return [*launcher(cli, *tmp_path.glob("sdk"), *sites), probe]

    return command


def test_rival_copies_are_rejected_and_identical_ones_are_not(cli, probe, tmp_path):
    first = build_library(tmp_path / "a/lib/libcublas.so.12", "first")
    second = build_library(tmp_path / "b/lib/libcublas.so.12", "second")
    command = [*launcher(cli, tmp_path / "a", tmp_path / "b"), probe, "libcublas.so", second]
    message = refusal(command)
    for part in ["two different copies of libcublas.so.12", f"{tmp_path}/a", f"{tmp_path}/b"]:
        assert part in message
    shutil.copy(first, second)
    assert report(command).mapped_under(tmp_path) == {first}


def test_the_unversioned_name_means_the_newest_major(cli, probe, tmp_path):
    for major in "9", "10":
        build_library(tmp_path / f"lib/libcufft.so.{major}", major)
    command = [*launcher(cli, tmp_path), probe, "libcufft.so", "libcufft.so.9"]
    assert report(command).answers == ["10", "9"]


def test_a_missing_gpu_dependency_is_named_with_its_chain(cli, probe, tmp_path):
    sdk, env = tmp_path / "sdk", {"LD_LIBRARY_PATH": tmp_path / "host"}
    missing = build_library(tmp_path / "host/libnvJitLink.so.12", "host")
    driver = build_library(tmp_path / "host/libcuda.so.1", "host")
    middle = build_library(sdk / "lib/libcusparse.so.12", "pinned", needs=[missing, driver])
    build_library(sdk / "lib/libcusolver.so.11", "pinned", needs=[middle])
    message = refusal([*launcher(cli, sdk), "true"], env=env)
    assert "libcusolver.so.11 -> libcusparse.so.12 -> libnvJitLink.so.12" in message
    assert "allow_host" in message
    assert "libcuda.so" not in message
    command = [*launcher(cli, sdk, allow_host=["libnvJitLink*"]), probe, "libcusolver.so"]
    assert {middle, missing} <= report(command, env=env).mapped


@pytest.mark.parametrize("glob", ["", "/usr/lib/libnccl.so", "libnccl[12]", "a b", "a\tb"])
def test_a_bad_allow_host_is_explained(cli, tmp_path, glob):
    build_library(tmp_path / "lib/libcudart.so.13", "pinned")
    command = [*launcher(cli, tmp_path, allow_host=[glob]), "true"]
    assert f"allow_host has {glob!r}" in refusal(command)


@pytest.mark.parametrize("damage", ["text", "truncated", "other processor", "dangling", "loop"])
def test_an_unusable_library_is_not_served(cli, probe, tmp_path, damage):
    build_library(tmp_path / "lib/libcudart.so.13", "pinned")
    path = build_library(tmp_path / "lib/libcufft.so.12", "pinned")
    content = path.read_bytes()
    path.unlink()
    if damage in ("dangling", "loop"):
        path.symlink_to("gone" if damage == "dangling" else path.name)
    else:
        risc_v = content[:18] + b"\xf3\0" + content[20:]
        path.write_bytes({"text": b"INPUT(x)", "truncated": content[:5000]}.get(damage, risc_v))
    answers = report([*launcher(cli, tmp_path), probe, "libcudart.so", path.name]).answers
    assert answers[0] == "pinned"
    assert "refused libcufft.so.12" in answers[1]


def test_kernel_files_are_not_taken_for_libraries(cli, probe, tmp_path):
    build_library(tmp_path / "lib/librocblas.so.4", "pinned")
    write_files(tmp_path, {"lib/rocblas/library/Kernels.so-000-gfx942.hsaco": "\x7fELF"})
    assert report([*launcher(cli, tmp_path), probe, "librocblas.so"]).answers == ["pinned"]


@pytest.mark.parametrize("places", [["sdk/lib", VENDORS_WHEEL], [VENDORS_WHEEL], []])
def test_by_name_the_best_ranked_wins_and_by_path_a_bundled_copy(on_wheels, tmp_path, places):
    places = [*places, FRAMEWORK]
    paths = [build_library(tmp_path / place / "libcupti.so.13", place) for place in places]
    got = report([*on_wheels(), "libcupti.so.13", "libcupti.so", "/host/libcupti.so.13", *paths])
    assert got.answers == [places[0]] * (len(places) + 2) + [FRAMEWORK]


def test_a_renamed_copy_loads_as_it_is(on_wheels, tmp_path):
    build_library(tmp_path / VENDORS_WHEEL / "libcudart.so.13", "vendor")
    renamed = build_library(tmp_path / FRAMEWORK / "libcudart.1a2b3c4d.so.13", "renamed")
    flags = ["-Wl,-rpath,$ORIGIN"]
    user = build_library(tmp_path / FRAMEWORK / "_C.so", "user", needs=[renamed], flags=flags)
    assert report([*on_wheels(), user]).mapped_under(tmp_path) == {user, renamed}
    assert report([*on_wheels(), renamed, "libcudart.so.13"]).answers == ["renamed", "vendor"]


def test_wheels_find_each_other_across_repositories(on_wheels, tmp_path):
    nccl = build_library(tmp_path / "nccl/site-packages/nvidia/nccl/lib/libnccl.so.2", "nccl")
    flags = ["-Wl,-rpath,$ORIGIN/../../nvidia/nccl/lib"]
    user = build_library(tmp_path / FRAMEWORK / "libuser.so", "user", needs=[nccl], flags=flags)
    assert report([*on_wheels(), user]).mapped_under(tmp_path) == {user, nccl}


def test_a_wheel_may_need_a_library_that_nothing_holds(on_wheels, tmp_path, tmp_path_factory):
    absent = build_library(tmp_path_factory.mktemp("host") / "libnccl.so.2", "host")
    build_library(tmp_path / VENDORS_WHEEL / "libcublasmp.so.0", "vendor", needs=[absent])
    got = report([*on_wheels(), "libcublasmp.so"], env={"LD_LIBRARY_PATH": absent.parent})
    assert "refused libnccl.so.2" in got.answers[0]
