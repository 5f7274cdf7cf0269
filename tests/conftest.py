import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.bazel import Workspace, new_workspace
from support.commands import REPOSITORY, run, tracked
from support.probe import build_program
from support.server import Site, serve
from toolbox import cache


@pytest.fixture(scope="session")
def checkout(tmp_path_factory) -> Path:
    """A copy of what a fresh clone would hold."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in tracked():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, copy / name)
    return copy


@pytest.fixture(scope="session")
def wheel(checkout, tmp_path_factory) -> Path:
    """The package's wheel, built from its source distribution."""
    folder = tmp_path_factory.mktemp("wheel")
    run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, checkout])
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def python(wheel, tmp_path_factory) -> Path:
    """The interpreter of a new virtual environment with the package in it."""
    folder = tmp_path_factory.mktemp("venv")
    run([sys.executable, "-m", "venv", "--without-pip", folder])
    run([sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", wheel])
    return folder / "bin/python"


@pytest.fixture(scope="session")
def cli(python) -> Path:
    """The installed `gpu-runfiles`."""
    return python.with_name("gpu-runfiles")


@pytest.fixture(scope="session")
def probe(tmp_path_factory) -> Path:
    return build_program(tmp_path_factory.mktemp("probe") / "probe")


@pytest.fixture
def site(tmp_path) -> Iterator[Site]:
    with serve(tmp_path / "site") as served:
        yield served


@pytest.fixture(scope="session")
def repository_cache(tmp_path_factory) -> Path:
    return tmp_path_factory.mktemp("repository_cache")


@pytest.fixture(scope="module")
def workspace(request, tmp_path_factory, repository_cache) -> Iterator[Workspace]:
    """One workspace and one Bazel server for all the tests of a file."""
    is_large = request.path.parent.name == "large"
    with new_workspace(
        tmp_path_factory.mktemp("bazel"), repository_cache, is_large=is_large
    ) as made:
        yield made


@pytest.fixture(autouse=True)
def roots_outside_the_users_cache(request, monkeypatch, tmp_path_factory) -> None:
    """`run` and `doctor` keep the root of a set of wheels in the cache folder."""
    if "cli" in request.fixturenames:
        cache.root()  # The tests' own tools stay where they are.
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items) -> None:
    """Puts each test in one suite, before -m chooses among them."""
    for item in items:
        folder = item.path.parent.name
        if folder in ("current", "stacks"):
            item.add_marker(folder)
        elif folder == "large" or item.get_closest_marker("large"):
            item.add_marker("large")
        elif folder in ("bazel", "starlark") or "workspace" in item.fixturenames:
            item.add_marker("bazel")
