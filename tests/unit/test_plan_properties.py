"""A plan depends on the names and contents of a program's files, and on nothing else."""

import posixpath
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.table import select
from gpu_runfiles._plan import origins, planner
from gpu_runfiles._plan.scan import Scan
from support.libraries import build_library
from support.seeded import seeded

SONAMES = [
    *("libcudart.so.12", "libcudart.so.13", "libcublas.so.12", "librocblas.so.4"),
    *("libcuda.so.1", "libnvidia-ml.so.1", "libz.so.1", "libstdc++.so.6"),
]
BUILDS = ["one", "another", "truncated"]
DATA = [
    *("bin/ptxas", "bin/hipcc", "include/cuda.h", "nvvm/libdevice/libdevice.10.bc"),
    *(f"lib/rocblas/library/TensileLibrary_lazy_{gfx}.dat" for gfx in ("gfx90a", "gfx942")),
]
SDKS = ["cuda", "rocm/opt/rocm"]
WHEELS = [
    *(f"site/site-packages/{folder}" for folder in ("nvidia/cu13", "nvidia/cublas", "torch")),
    *("other/site-packages/nvidia/cublas", "triton/site-packages/triton"),
]


@st.composite
def programs(draw) -> dict[str, tuple[str, str] | None]:
    """Returns runfiles, each with the soname and build of the library that it is."""
    files = {}
    for root in draw(st.lists(st.sampled_from(SDKS + WHEELS), min_size=1, max_size=4, unique=True)):
        files |= {f"{root}/{name}": None for name in draw(st.lists(st.sampled_from(DATA)))}
        for soname in draw(st.lists(st.sampled_from(SONAMES), min_size=1, max_size=4)):
            folder = draw(st.sampled_from(["lib", "lib64", "lib/stubs", "tools/lib"]))
            names = st.sampled_from([soname, f"{soname}.1.0", soname.rpartition(".")[0]])
            library = soname, draw(st.sampled_from(BUILDS))
            for name in draw(st.lists(names, min_size=1, unique=True)):
                files[f"{root}/{folder}/{name}"] = library
    return files


@pytest.fixture(scope="module")
def contents(tmp_path_factory) -> dict[tuple[str, str] | None, Path]:
    folder = tmp_path_factory.mktemp("contents")
    built = {None: folder / "data"}
    built[None].touch()
    for soname in SONAMES:
        needs = [built["libcudart.so.12", "one"]] if "cublas" in soname else []
        one = build_library(folder / soname, "one", needs=needs, flags=["-nostdlib"]).read_bytes()
        for build, content in zip(BUILDS, [one, one + b"more", one[:2000]], strict=True):
            built[soname, build] = folder / f"{soname}.{build}"
            built[soname, build].write_bytes(content)
    return built


def plan(paths: dict[str, Path], contents) -> planner.Planned | str:
    def under(root: str) -> dict[str, str]:
        return {name: str(path) for name, path in paths.items() if name.startswith(f"{root}/")}

    # The order of SDKs, and that of the wheels' repositories, is the user's choice.
    sdks = [origins.Package("sdk", root, under(root), f"@{root}") for root in SDKS]
    found = origins.sort(
        sdks, origins.wheels_among(under("site") | under("other") | under("triton")), [], {}
    )
    try:
        return planner.make_plan(
            found, [], str(contents["libz.so.1", "one"]), Scan(), under_bazel=True
        )
    except UserError as error:
        return str(error)


@seeded(50)
@given(programs(), st.data())
def test_order_links_and_place_make_no_difference(contents, tmp_path, program, data):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    links, copies = {}, {}
    for name in sorted(program):
        links[name] = folder / name
        links[name].parent.mkdir(parents=True, exist_ok=True)
        links[name].symlink_to(contents[program[name]])
    for number, name in enumerate(data.draw(st.permutations(sorted(program)))):
        copies[name] = shutil.copy(contents[program[name]], folder / str(number))
    written = repr(plan(links, contents))
    assert repr(plan(copies, contents)) == written
    assert str(tmp_path.parent) not in written


@seeded(50)
@given(programs())
def test_every_name_leads_to_a_whole_library_of_that_name(contents, program):
    planned = plan({name: contents[library] for name, library in program.items()}, contents)
    usable = {
        name: library
        for name, library in program.items()
        if library and library[1] != "truncated" and "/stubs/" not in name
    }
    if isinstance(planned, str):
        in_sdks = {library for name, library in usable.items() if "site-packages" not in name}
        assert any(f"copies of {soname}" in planned for soname, _ in in_sdks)
        assert len(in_sdks) > len(dict(in_sdks))
        return
    for kind in "serve", "bundled", "private":
        for name, runfile, *_ in select(planned.rows, kind):
            soname = usable[runfile][0]
            assert name.startswith(soname) or soname.startswith(name)
            assert runfile in planned.plan["libraries"]
    served = dict(select(planned.rows, "serve"))
    for runfile, (soname, _) in usable.items():
        is_gpu = soname.startswith(("libcudart", "libcublas", "librocblas"))
        assert (soname in served, posixpath.basename(runfile) in served) == (is_gpu, is_gpu)
    assert len(set(served.values())) == len({usable[runfile][0] for runfile in served.values()})
    for export in planned.plan["exports"]:
        assert not export["place"] or export["place"]["anchor"] in program
