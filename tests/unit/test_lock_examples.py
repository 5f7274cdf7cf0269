"""The examples, and the vendors' real manifests and package lists where those are at hand."""

import json
import shutil

import pytest

from gpu_runfiles._lock import requirements
from gpu_runfiles._lock.command import lock
from support import examples
from support.commands import REPOSITORY
from support.locker import new_locker
from support.vendor_sites import write_release

DATA = REPOSITORY.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"there is no {DATA}")


@pytest.fixture
def locker(tmp_path, monkeypatch):
    return new_locker(tmp_path, monkeypatch)


@pytest.fixture
def lock_example(locker, site, monkeypatch):
    """Locks an example with a folder of the site as each source's mirror."""

    def lock_example(name):
        file = locker.folder / "gpu.yaml"
        shutil.copy(examples.FOLDER / name / "gpu.yaml", file)
        for source in requirements.read(file).sdks[0].sources:
            monkeypatch.setenv(source.mirror_variable, f"{site.url}/{source.name}")
        lock(file, check=False, with_urls=True)
        return locker.archives()

    return lock_example


@pytest.mark.parametrize(
    "file", sorted(examples.FOLDER.glob("*/gpu.yaml")), ids=lambda f: f.parent.name
)
def test_an_example_parses(file):
    assert [sdk.name for sdk in requirements.read(file).sdks] in (["cuda"], ["rocm"])


@needs_data
@pytest.mark.parametrize("manifest", sorted(DATA.glob("*/redistrib_*.json")), ids=lambda f: f.name)
@pytest.mark.parametrize(
    ("platform", "key"), [("linux-x86_64", "linux-x86_64"), ("linux-aarch64", "linux-sbsa")]
)
def test_every_component_of_a_real_manifest(locker, manifest, platform, key):
    entries = {
        name: entry.get("cuda12", entry)
        for name, component in json.loads(manifest.read_text()).items()
        if isinstance(component, dict) and (entry := component.get(key, component.get("linux-all")))
    }
    source = {"kind": "redist", "url": manifest.parent.as_uri(), "packages": [*entries]}
    source |= {"version": manifest.stem.partition("_")[2], "variant": "cuda12"}
    archives = locker.lock(source, platforms=[platform])
    assert {name: (each["path"], each["sha256"]) for name, each in archives.items()} == {
        name: (each["relative_path"], each["sha256"]) for name, each in entries.items()
    }


@needs_data
@pytest.mark.parametrize("major", [12, 13])
def test_a_cuda_example_locks(locker, site, lock_example, major):
    shutil.copytree(DATA / "cuda", site.folder / "redist")
    shutil.copytree(DATA / "cudnn", site.folder / "cudnn")
    archives = lock_example(f"cuda-{major}")
    assert archives["cudnn"]["url"].endswith(f"_cuda{major}-archive.tar.xz")
    assert "linux-sbsa" in locker.archives("linux-aarch64")["libcublas"]["url"]
    assert locker.libraries()["cusparse"] == ["libcusparse", "libnvjitlink"]
    assert set().union(*locker.libraries().values()) == set(archives)


def publish_real_packages(site, version, suite):
    """Writes indexes from a list in which each package's dependencies are a transitive closure."""
    packages = json.loads((DATA / f"rocm/rocm-{version}.packages.json").read_text())["packages"]
    for package in packages:
        base, _, path = package["urls"][0].partition("/pool/")
        name = next((each for each in ("amdgpu", "rocm") if f"/{each}/" in base), "ubuntu")
        folder = site.folder / name / "dists" / (suite if name == "rocm" else "jammy")
        (folder / "main/binary-amd64").mkdir(parents=True, exist_ok=True)
        depends = ", ".join(f"{d['name']} (>= {d['version']})" for d in package["dependencies"])
        with (folder / "main/binary-amd64/Packages").open("a") as index:
            index.write(
                f"Package: {package['name']}\nVersion: {package['version']}\nArchitecture: amd64\n"
                f"Depends: {depends}\nFilename: pool/{path}\nSHA256: {package['sha256']}\n\n"
            )
    for folder in site.folder.glob("*/dists/*"):
        write_release(folder)
    return {package["name"]: package["urls"][0] for package in packages}


@needs_data
def test_the_rocm_6_example_locks(locker, site, lock_example):
    urls = publish_real_packages(site, "6.3.4", "jammy")
    archives = lock_example("rocm-6.3")
    assert archives["rocblas"]["url"] == urls["rocblas"]
    hosts = {"libc6", "python3", "perl", "dpkg", "amdgpu-core", "hsa-runtime-rocr4wsl-amdgpu"}
    assert hosts <= urls.keys() - archives.keys()
    rocblas = set(locker.libraries()["rocblas"])
    assert rocblas >= {"hipblaslt", "hsa-rocr", "libdrm2-amdgpu", "libelf1", "libstdc++6"}
    assert "miopen-hip" not in rocblas


@needs_data
def test_the_rocm_7_example_locks_one_architecture(locker, site, lock_example):
    urls = publish_real_packages(site, "7.14", "stable")
    archives = lock_example("rocm-7.14")
    assert archives["amdrocm-blas7.14-gfx942"]["url"] == urls["amdrocm-blas7.14-gfx942"]
    assert {name.partition("-gfx")[2] for name in archives} == {"", "942"}
    assert {"amdrocm-fft7.14-gfx942", "amdrocm-fft-host7.14"} <= {*locker.libraries()["rocfft"]}
    assert "amdrocm-dnn-host7.14" not in locker.libraries()["rocfft"]
