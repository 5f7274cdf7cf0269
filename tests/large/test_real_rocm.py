"""Debian sid's unmodified rocBLAS and hipBLASLt read the vendored data. Only the device is fake."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import wheel_repositories
from support.bazel import MODULE
from support.commands import run
from support.libraries import write_files
from toolbox import debian

pytestmark = [
    pytest.mark.skipif(not debian.is_this_system(), reason="takes Debian's address from apt"),
]

SOURCES = Path(__file__).with_name("real_rocm")
GFX = "gfx90a"
DATA_SUFFIXES = {".dat", ".co", ".hsaco"}

BUILD = """
[
    gpu_py_binary(name = name, main = "probe.py", srcs = ["probe.py"], sdks = ["@rocm//:" + name])
    for name in ("rocblas", "hipblaslt")
]
"""


@dataclass(frozen=True)
class Operation:
    name: str
    library: str
    variable: str
    answer: dict[str, int]
    #: The data file that it starts from.
    index: str
    #: Matches a file that the index leads it to.
    kernels: str


OPERATIONS = [
    Operation(
        "initialize",
        "rocblas",
        "ROCBLAS_TENSILE_LIBPATH",
        answer={"status": 0},
        index=f"TensileLibrary_lazy_{GFX}.dat",
        kernels=f"TensileLibrary_*_{GFX}.co",
    ),
    Operation(
        "heuristic",
        "hipblaslt",
        "HIPBLASLT_TENSILE_LIBPATH",
        answer={"status": 0, "algorithms": 1},
        index=f"TensileLibrary_lazy_{GFX}.dat",
        kernels=f"TensileLibrary_*_Contraction_*_{GFX}.dat",
    ),
    Operation(
        "softmax",
        "hipblaslt",
        "HIPBLASLT_EXT_OP_LIBRARY_PATH",
        answer={"status": 0},
        index="hipblasltExtOpLibrary.dat",
        kernels=f"extop_{GFX}.co",
    ),
]
each_operation = pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.name)


@pytest.fixture(scope="module")
def sdk(workspace) -> Path:
    """Builds the programs, and returns their SDK's root."""
    packages = ["librocblas4", "libhipblaslt1", "libamdhip64-dev"]
    source = {"kind": "apt", "url": debian.mirror(), "suite": "sid", "packages": packages}
    workspace.lock(json.dumps({"sdks": {"rocm": {"gfx": [GFX], "sources": [source]}}}))
    workspace.package("real", BUILD, probe_py=(SOURCES / "probe.py").read_text())
    workspace.bazel("build", "//real:rocblas", "//real:hipblaslt")
    return workspace.repository("rocm.linux-x86_64").resolve()


@pytest.fixture(scope="module")
def fake_device(sdk, tmp_path_factory) -> Path:
    library = tmp_path_factory.mktemp("device") / "fake_device.so"
    flags = ["-shared", "-fPIC", f'-DGFX="{GFX}"', "-isystem", sdk / "include"]
    run(["cc", *flags, SOURCES / "fake_device.c", "-o", library])
    return library


@pytest.fixture
def decoy(tmp_path) -> Path:
    """Stands for the data of a ROCm on the host: the names are right, and the content is not."""
    folder = tmp_path.resolve() / "decoy"
    folder.mkdir()
    for operation in OPERATIONS:
        (folder / operation.index).write_text("decoy")
    return folder


def pointing_at(decoy: Path) -> dict[str, Path]:
    return {
        "ROCM_PATH": decoy,
        "ROCBLAS_TENSILE_LIBPATH": decoy,
        "HIPBLASLT_TENSILE_LIBPATH": decoy,
        "HIPBLASLT_EXT_OP_LIBRARY_PATH": decoy / "hipblasltExtOpLibrary.dat",
    }


@pytest.fixture
def probe(workspace, on_sids_glibc, fake_device, tmp_path):
    """Returns an operation's answer, or None if it died, and the data files that it opened."""

    def call(operation: Operation, *assignments: str, shell=None, fails=False, target=""):
        log = tmp_path / "opened"
        program = workspace.built(target or f"real/{operation.library}")
        result = run(
            [*on_sids_glibc, program, operation.name, *assignments],
            env={"LD_PRELOAD": fake_device, "FAKE_DEVICE_LOG": log, **(shell or {})},
            cwd=tmp_path,  # For the core file of a library that aborts.
            fails=fails,
        )
        answer = None if result.returncode else json.loads(result.stdout.splitlines()[-1])
        opened = map(Path, log.read_text().splitlines())
        return answer, {path.resolve() for path in opened if path.suffix in DATA_SUFFIXES}

    return call


@each_operation
@pytest.mark.parametrize("shell", ["plain", "misleading"])
def test_the_vendored_data_is_read(probe, sdk, decoy, operation, shell):
    answer, opened = probe(operation, shell=pointing_at(decoy) if shell == "misleading" else None)
    assert answer == operation.answer
    data = sdk / "lib/x86_64-linux-gnu" / operation.library
    assert [path for path in opened if not path.is_relative_to(data)] == []
    assert operation.index in {path.name for path in opened}
    assert any(path.match(operation.kernels) for path in opened)


@each_operation
def test_a_variable_set_after_the_launcher_does_mislead(probe, decoy, operation):
    """The control: the libraries obey these variables, and the fake sees them do it."""
    assignment = f"{operation.variable}={pointing_at(decoy)[operation.variable]}"
    answer, opened = probe(operation, assignment, fails=None)
    assert decoy / operation.index in opened
    assert answer != operation.answer


@pytest.mark.usefixtures("sdk")
@pytest.mark.parametrize("library", ["rocblas", "hipblaslt"])
def test_runfiles_hold_the_kernels_of_one_architecture(workspace, library):
    manifest = workspace.built(f"real/{library}.runfiles_manifest").read_text()
    runfiles = [Path(line.split()[0]) for line in manifest.splitlines()]
    names = " ".join(path.name for path in runfiles if path.suffix in DATA_SUFFIXES)
    assert set(re.findall(r"gfx[0-9a-f]+", names)) == {GFX}


@pytest.fixture(scope="module")
def on_wheels(workspace, sdk, tmp_path_factory) -> str:
    """Repacks the SDK as TheRock's wheels are, and builds a program that has them in `deps`."""
    parent = tmp_path_factory.mktemp("wheels")
    libraries = sdk / "lib/x86_64-linux-gnu"
    for path in filter(Path.is_file, libraries.rglob("*")):
        # Wheels have no links, and no version in the name of rocBLAS's folder.
        name = re.sub(r"^rocblas/[\d.]+/", "rocblas/", str(path.relative_to(libraries)))
        is_blas = name.startswith(("librocblas", "libhipblas", "rocblas/", "hipblaslt/"))
        wheel = f"device_{GFX}" if GFX in name else "libraries" if is_blas else "core"
        folder = "_rocm_sdk_libraries" if is_blas else "_rocm_sdk_core"
        site = parent / f"rocm_sdk_{wheel}/site-packages"
        write_files(site, {f"rocm_sdk_{wheel}-7.0.dist-info/METADATA": ""})
        (site / folder / "lib" / name).parent.mkdir(parents=True, exist_ok=True)
        if "/" in name or re.search(r"\.so\.\d+(\.1)?$", name):
            os.link(path.resolve(), site / folder / "lib" / name)
    sdks = (workspace.folder / "MODULE.bazel").read_text().removeprefix(MODULE)
    wheel_repositories.declare(workspace, sorted(parent.iterdir()), more=sdks)
    deps = wheel_repositories.deps(parent.iterdir())
    build = f'gpu_py_binary(name = "probe", srcs = ["probe.py"], deps = {deps})'
    workspace.package("wheels", build, probe_py=(SOURCES / "probe.py").read_text())
    workspace.bazel("build", "//wheels:probe")
    return "wheels/probe"


@each_operation
@pytest.mark.parametrize("exports", ["kept", "removed"])
def test_kernels_in_another_wheel_than_the_library_are_read(probe, on_wheels, operation, exports):
    """Without its variable a library looks beside its real path, as kpack always does."""
    unset = [f"{operation.variable}="] if exports == "removed" else []
    answer, opened = probe(operation, *unset, target=on_wheels)
    assert answer == operation.answer
    assert all("/_merged_wheels_" in str(path) for path in opened)
    assert any(path.match(operation.kernels) for path in opened)
