"""Who wins a name and the root, by the way in which each copy reached the program."""

import pytest

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.table import select
from gpu_runfiles._plan import origins, planner
from gpu_runfiles._plan.scan import Scan
from support.libraries import build_library

#: Each way, best first, with the folder of its copy.
WAYS = {
    "named": "named",
    "wheel": "wheel/site-packages/nvidia/cu13",
    "reached": "reached",
    "bundled": "torch/site-packages/torch",
    "nested": "nested",
}
CUDART = "lib/libcudart.so.13"


@pytest.fixture
def package(tmp_path):
    def build(root: str, *names: str, needs=()) -> origins.Package:
        runfiles = [f"{root}/{name}" for name in names]
        needed = [build_library(tmp_path / "elsewhere" / name, "") for name in needs]
        files = {each: str(build_library(tmp_path / each, root, needs=needed)) for each in runfiles}
        sdk = origins.Package("sdk", root, files, f"@{root}")
        return origins.wheels_among(files)[0] if "packages" in root else sdk

    return build


@pytest.fixture
def plan(tmp_path):
    loader = build_library(tmp_path / "loader.so", "", flags=["-nostdlib"])

    def make(sdks=(), own=(), nested=()) -> planner.Planned:
        return planner.make_plan(
            origins.sort(sdks, own, nested, {}), [], str(loader), Scan(), under_bazel=True
        )

    return make


def served(planned) -> dict[str, str]:
    return {name: runfile.partition("/")[0] for name, runfile in select(planned.rows, "serve")}


def root(planned, variable="CUDA_HOME") -> str | None:
    (place,) = (each["place"] for each in planned.plan["exports"] if each["variable"] == variable)
    return place and place["anchor"].rsplit("/", place["levels_up"])[0]


@pytest.mark.parametrize("best", range(len(WAYS)), ids=list(WAYS))
def test_the_best_way_wins_the_name_and_the_root(package, plan, best):
    ways = list(WAYS)[best:]
    packages = {way: package(WAYS[way], CUDART) for way in reversed(ways)}
    sdks, nested = ([packages.pop(way)] if way in packages else [] for way in ("named", "nested"))
    planned = plan(sdks, [*packages.values()], nested)
    assert dict(select(planned.rows, "serve"))["libcudart.so"] == f"{WAYS[ways[0]]}/{CUDART}"
    assert root(planned) == (None if ways[0] in ("bundled", "nested") else WAYS[ways[0]])


def test_the_path_of_a_wheels_library_does_not_open_a_reached_copy(package, plan):
    planned = plan(own=[package("reached", CUDART), package(WAYS["wheel"], CUDART)])
    assert [ending for *_, ending in select(planned.rows, "bundled")] == [f"reached/{CUDART}"]


def test_a_reached_group_joins_its_sdk_and_cannot_fail_the_build(package, plan):
    curand = "lib/libcurand.so.10"
    group = package("first", curand, "lib/libcublas.so.13", needs=["libnccl.so.2"])
    wheel = package(WAYS["wheel"], "lib/libcublas.so.13")
    planned = plan([package("first", CUDART), package("second", curand)], [wheel, group])
    planned.require_loadable()
    assert (served(planned)["libcublas.so"], served(planned)["libcurand.so"]) == ("first", "second")
    with pytest.raises(UserError, match=r"no SDK holds libnccl\.so\.2"):
        plan([group]).require_loadable()


def test_between_reached_sdks_the_first_wins_and_each_keeps_its_other_libraries(package, plan):
    planned = plan(own=[package(name, CUDART, "lib/libz.so.1") for name in ("b", "a")])
    assert (served(planned)["libcudart.so.13"], root(planned)) == ("b", "b")
    scopes = dict(select(planned.rows, "scope"))
    private = {scopes[scope]: runfile for _, runfile, scope in select(planned.rows, "private")}
    assert private == {"a": "a/lib/libz.so.1", "b": "b/lib/libz.so.1"}


def test_a_launched_program_in_data_gives_gpu_libraries_and_nothing_more(package, plan):
    lent = package("rocm", "lib/librocblas.so.4", "lib/libz.so.1", "lib/libstdc++.so.6")
    lent.files["rocm/lib/rocblas/library/TensileLibrary_lazy_gfx942.dat"] = ""
    planned = plan(nested=[lent])
    assert set(served(planned)) == {"librocblas.so", "librocblas.so.4"}
    assert not select(planned.rows, "private") + planned.plan["cxx_runtime"]
    assert root(planned, "ROCM_PATH") is root(planned, "ROCBLAS_TENSILE_LIBPATH") is None
