"""Which compilers and headers a launched program finds."""

import os
import shutil
from pathlib import Path

import pytest

from gpu_runfiles._vendors import VENDORS, tools
from support.commands import REPOSITORY, refusal, run
from support.libraries import build_library, write_files
from support.probe import environment_of, launcher, with_original_roots

SYSTEM = "/usr/bin:/bin"


def with_tools(root: Path, *names: str) -> Path:
    for name in names:
        write_files(root, {f"bin/{name}": '#!/bin/sh\necho "$0" "$@"\n'})
        (root / "bin" / name).chmod(0o755)
    return root


@pytest.fixture
def sdks(tmp_path) -> list[Path]:
    build_library(tmp_path / "my cuda/lib/libcudart.so.13", "pinned")
    build_library(tmp_path / "rocm/lib/libamdhip64.so.6", "pinned")
    return [
        with_tools(tmp_path / "my cuda", "nvcc", "python3"),
        with_tools(tmp_path / "rocm", "hipcc"),
    ]


@pytest.fixture
def host(tmp_path) -> dict[str, str]:
    folder = with_tools(tmp_path / "host", "nvcc", "ptxas", "hipcc", "amdclang++", "python3")
    return {"PATH": f"{folder}/bin:{SYSTEM}"}


def test_each_compiler_has_its_folder():
    folder = REPOSITORY / "launcher/gpu_runfiles/compilers"
    names = [name for vendor in VENDORS for name in vendor.compiler.on_path]
    listed = {f"{name}/{name}" for name in (*names, *tools.HOST_COMPILERS, *tools.BUILD_TOOLS)}
    assert {str(path.relative_to(folder)) for path in folder.glob("*/*")} == listed


@pytest.mark.parametrize("through", [[], ["env"]])
def test_the_pinned_ones_come_first(cli, sdks, host, through):
    for sdk, name in zip(sdks, ("nvcc", "hipcc"), strict=True):
        said = run([*launcher(cli, *sdks), *through, name, "a  b", "*"], env=host).stdout
        assert with_original_roots(said) == f"{sdk}/bin/{name} a  b *\n"


def test_an_sdks_other_programs_stay_off_path(cli, sdks, host, tmp_path):
    assert (
        run([*launcher(cli, *sdks), "python3"], env=host).stdout == f"{tmp_path}/host/bin/python3\n"
    )


@pytest.mark.parametrize("name", ["ptxas", "amdclang++"])
def test_the_hosts_stops_unless_it_is_allowed(cli, sdks, host, tmp_path, name):
    assert f"refused {name}: " in refusal([*launcher(cli, *sdks), "env", name], env=host)
    allowed = launcher(cli, *sdks, allow_host=[name, "nvcc"])
    assert run([*allowed, "env", name], env=host).stdout == f"{tmp_path}/host/bin/{name}\n"
    assert (
        with_original_roots(run([*allowed, "env", "nvcc"], env=host).stdout)
        == f"{sdks[0]}/bin/nvcc\n"
    )


def test_one_that_nobody_has_is_not_found(cli, sdks, host):
    path = environment_of(launcher(cli, *sdks), env=host)["PATH"]
    assert (shutil.which("tileiras", path=path), path.endswith(host["PATH"])) == (None, True)


def test_a_nested_launch_forgets_the_outer_compilers(cli, sdks):
    cuda, rocm = (launcher(cli, sdk) for sdk in sdks)
    inner = environment_of([*cuda, *rocm], env={"PATH": SYSTEM})
    assert inner["PATH"] == environment_of(rocm, env={"PATH": SYSTEM})["PATH"]


def test_environ_has_them_for_a_child(cli, python, sdks):
    code = "import subprocess, gpu_runfiles; subprocess.run(['nvcc'], env=gpu_runfiles.environ())"
    said = run([*launcher(cli, *sdks), python, "-c", code]).stdout
    assert with_original_roots(said) == f"{sdks[0]}/bin/nvcc\n"


@pytest.mark.parametrize(("package", "stays"), [("cuda-version-12.9-3", False), ("gdal-3-0", True)])
def test_a_conda_environment_is_hidden_only_if_it_has_cuda(cli, sdks, tmp_path, package, stays):
    prefix = write_files(tmp_path / "conda", {f"conda-meta/{package}.json": "{}"})
    env = {"CONDA_PREFIX": prefix, "CONDA_DEFAULT_ENV": "work", "PATH": f"{prefix}/bin:{SYSTEM}"}
    got = environment_of(launcher(cli, sdks[0]), env=env)
    assert ("CONDA_PREFIX" in got, got["CONDA_DEFAULT_ENV"]) == (stays, "work")
    assert got["PATH"].endswith(env["PATH"])
    build_library(prefix / "lib/libcudart.so.12", "conda")
    assert environment_of(launcher(cli, prefix), env=env)["CONDA_PREFIX"] == str(prefix)


def test_a_root_that_a_cleaner_emptied_is_made_again(cli, tmp_path):
    build_library(tmp_path / "site/nvidia/cu13/lib/libcudart.so.13", "wheel")
    start = launcher(cli, tmp_path / "site")
    root = Path(environment_of(start)["CUDA_HOME"])
    for folder, _, names in os.walk(root):
        for name in names:
            Path(folder, name).unlink()
    assert environment_of(start)["CUDA_HOME"] == str(root)
    assert (root / "lib/libcudart.so").exists()
