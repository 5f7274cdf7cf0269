"""The `apt` source, and `gfx`."""

import gzip
import lzma

import pytest

from gpu_runfiles._lock.sources.apt import index
from support.locker import new_locker
from support.packages import sha256
from support.vendor_sites import publish_deb, write_release


@pytest.fixture
def locker(tmp_path, monkeypatch):
    return new_locker(tmp_path, monkeypatch)


class Repository:
    def __init__(self, site, name):
        self.name, self.url, self.folder = name, f"{site.url}/{name}", site.folder / name
        self.suite = self.folder / "dists/jammy"
        self.index = self.suite / "main/binary-amd64/Packages"

    def add(self, name, version="1", depends="", **fields):
        return publish_deb(self.folder, name, version, {}, depends, **fields)

    def source(self, *packages, **more):
        source = {"kind": "apt", "name": self.name, "url": self.url, "suite": "jammy"}
        return source | ({"packages": packages} if packages else {}) | more


@pytest.fixture
def amd(site):
    return Repository(site, "amd")


@pytest.fixture
def distro(site):
    return Repository(site, "distro")


def versions(archives):
    return {name: archive["version"] for name, archive in archives.items()}


def test_dependencies_cross_sources_and_the_earlier_source_wins(locker, site, amd, distro):
    blas = amd.add("blas", "1:4.3~22.04", "runtime,\n libelf1:any (>= 1)", pre_depends="core")
    amd.add("runtime", "1", "blas")
    amd.add("core", architecture="all")
    distro.add("runtime", "9")
    distro.add("libelf1")
    distro.add("unrelated")
    archives = locker.lock(amd.source("blas"), distro.source())
    assert {name: archive["source"] for name, archive in archives.items()} == {
        "blas": "amd",
        "core": "amd",
        "runtime": "amd",
        "libelf1": "distro",
    }
    assert archives["blas"] == {
        "name": "blas",
        "version": "1:4.3~22.04",
        "source": "amd",
        "type": "deb",
        "path": "pool/main/b/blas/blas_4.3~22.04_amd64.deb",
        "sha256": sha256(blas),
        "url": f"{amd.url}/pool/main/b/blas/blas_4.3~22.04_amd64.deb",
        "depends": ["core", "libelf1", "runtime"],
    }
    assert not [path for path in site.requests if path.endswith(".deb")]
    assert versions(locker.lock(distro.source(), amd.source("blas")))["runtime"] == "9"


@pytest.mark.parametrize(
    ("offered", "wish", "chosen"),
    [
        (["1.9", "1.10"], "a", "1.10"),
        (["2", "2~rc1"], "a", "2"),
        (["1:1", "9"], "a", "1:1"),
        (["1-10", "1-2"], "a=1-2", "1-2"),
    ],
)
def test_version_order_and_pins(locker, amd, offered, wish, chosen):
    for version in offered:
        amd.add("a", version)
    assert versions(locker.lock(amd.source(wish))) == {"a": chosen}


def test_a_later_demand_revises_an_earlier_choice(locker, amd):
    for version in "12":
        amd.add("a", version, f"core (= {version})" + (", extra" if version == "2" else ""))
        amd.add("core", version)
    amd.add("extra")
    amd.add("z", "1", "a (<< 2)")
    assert versions(locker.lock(amd.source("a", "z"))) == {"a": "1", "core": "1", "z": "1"}
    message = locker.refusal(amd.source("a=2", "z"))
    assert "gpu.yaml needs a (= 2)" in message
    assert "z 1 needs a (<< 2)" in message


def test_alternatives_and_virtual_packages(locker, amd):
    amd.add("a", "1", "absent | old (>= 2) | first | second, abi (>= 2), mta")
    for name in ("old", "first", "second"):
        amd.add(name)
    amd.add("abi-any", provides="abi")
    amd.add("abi-one", provides="abi (= 1)")
    amd.add("abi-two", provides="mta, abi (= 2)")
    assert set(locker.lock(amd.source("a"))) == {"a", "first", "abi-two"}
    assert set(locker.lock(amd.source("a", "second"))) == {"a", "second", "abi-two"}


def test_the_host_keeps_its_base_system(locker, amd, capsys):
    hosts = "libc6 libc6-dev python3 perl-base dpkg libgcc-11-dev amdgpu-dkms libcuda1 valgrind"
    vendored = ["libstdc++6", "libgcc-s1", "libcudart12", "hsa-rocr"]
    needs = ["hsa-runtime-rocr4wsl-amdgpu | hsa-rocr", *hosts.split(), *vendored[:3]]
    amd.add("a", "1", ", ".join([*needs, "tar", "awk", "nowhere"]))
    for name in [*hosts.split(), *vendored]:
        amd.add(name)
    amd.add("tar", essential="yes")
    amd.add("mawk", essential="yes", provides="awk")
    amd.add("hsa-runtime-rocr4wsl-amdgpu", provides="hsa-rocr")
    assert set(locker.lock(amd.source("a"))) == {"a", *vendored}
    assert "No source has nowhere, which a needs" in capsys.readouterr().err
    assert set(locker.lock(amd.source("libgcc-11-dev"))) == {"libgcc-11-dev"}
    assert "has to match the machine" in locker.refusal(amd.source("libc6"))


def test_exclude_applies_during_the_walk(locker, amd, capsys):
    amd.add("a", "1", "tool, core (>= 2)")
    amd.add("tool", "1", "helper")
    amd.add("helper")
    amd.add("core")
    assert "a 1 needs core (>= 2). The sources have core 1" in locker.refusal(amd.source("a"))
    assert set(locker.lock(amd.source("a", exclude=["tool", "core", "tol"]))) == {"a"}
    assert "excluded tol. Did you mean tool?" in capsys.readouterr().err


def test_platforms_and_components(locker, amd):
    amd.add("a", "1", "b")
    amd.add("a", "2", architecture="arm64")
    amd.add("b", architecture="all", component="extra")
    source = amd.source("a", components=["main", "extra"])
    archives = locker.lock(source, platforms=["linux-x86_64", "linux-aarch64"])
    assert versions(archives) == {"a": "1", "b": "1"}
    assert versions(locker.archives("linux-aarch64")) == {"a": "2"}


@pytest.mark.parametrize("suite", ["./", "flat/"])
def test_a_flat_repository(locker, amd, suite):
    amd.add("a", suite=suite)
    amd.add("a", "2", suite=suite, architecture="arm64")
    assert versions(locker.lock(amd.source("a", suite=suite))) == {"a": "1"}


@pytest.mark.parametrize("kept", ["Packages", "Packages.gz", "Packages.xz"])
def test_any_one_form_of_the_index_with_inrelease(locker, amd, kept):
    amd.add("a")
    amd.index.with_suffix(".gz").write_bytes(gzip.compress(amd.index.read_bytes()))
    write_release(amd.suite)
    for file in amd.index.parent.iterdir():
        if file.name != kept:
            file.unlink()
    text = (amd.suite / "Release").read_text()
    (amd.suite / "Release").unlink()
    (amd.suite / "InRelease").write_text(
        f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{text}-----BEGIN PGP SIGNATURE-----\n"
    )
    assert set(locker.lock(amd.source("a", url=amd.folder.as_uri()))) == {"a"}


def test_an_index_must_match_release(locker, amd):
    amd.add("a")
    amd.index.with_suffix(".xz").write_bytes(lzma.compress(b"Package: b\n"))
    assert "Packages.xz doesn't have the SHA-256" in locker.refusal(amd.source("a"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace(b"pool/", b"../"), "no file under its address"),
        (lambda text: text.replace(b"SHA256", b"MD5sum"), "no SHA-256 for pool/"),
        (lambda text: text.replace(b"Version: 1", b"Version: ?"), "no Debian version"),
        (lambda text: text.replace(b"Version: 1\n", b""), "lacks its name or its version"),
        (lambda text: b"Depends: b (\n" + text, "no package relation"),
        (lambda text: b"a" * 2**20 * 5, "entry over the limit of 4 MiB"),
        (lambda text: (b"a" * 2**20 + b"\n\n") * 9, "unpacked, is over the limit of 8 MiB"),
        (None, "Packages.xz is damaged"),
    ],
)
def test_a_bad_index_is_named(locker, amd, monkeypatch, change, cause):
    monkeypatch.setattr(index, "MAX_INDEX_BYTES", 8 * 2**20)
    amd.add("a")
    text = amd.index.read_bytes()
    amd.index.with_suffix(".xz").write_bytes(
        lzma.compress(change(text), preset=0) if change else text
    )
    write_release(amd.suite)
    assert cause in locker.refusal(amd.source("a"))


@pytest.mark.parametrize(
    ("wish", "more", "cause"),
    [
        ("rocblass", {}, "Did you mean rocblas?"),
        ("rocblas=2", {}, "The sources have rocblas 1"),
        ("rocblas>=1", {}, "NAME=VERSION"),
        ("rocblas", {"suite": "noble"}, "dists/noble/Release: HTTP 404"),
        ("rocblas", {"components": ["mian"]}, "has them for main/binary-amd64/Packages"),
        ("rocblas", {"exclude": ["rocblas"]}, "leaves nothing"),
    ],
)
def test_a_bad_wish_is_named(locker, amd, wish, more, cause):
    amd.add("rocblas")
    assert cause in locker.refusal(amd.source(wish, **more))


def test_addresses_are_added_without_the_network(locker, site, amd, distro):
    amd.add("a", "1", "b")
    distro.add("b")
    sources = amd.source("a"), distro.source()
    with_urls = locker.lock(*sources)
    locker.lock(*sources, with_urls=False)
    assert "://" not in locker.file.read_text()
    site.requests.clear()
    assert locker.lock(*sources) == with_urls
    assert "out of date" in locker.refusal(sources[0], distro.source("b"), check=True)
    assert site.requests == []


def test_gfx_chooses_packages(locker, amd):
    kernels = ["blas-gfx90a", "blas-gfx94x-dcgpu", "blas-gfx1100"]
    amd.add("blas", "1", ", ".join(kernels))
    for name in kernels:
        amd.add(name)
    source = amd.source("blas")
    assert set(locker.lock(source)) == {"blas", *kernels}
    assert "gfx" not in locker.sdk()
    assert set(locker.lock(source, gfx=["gfx942", "GFX90A"])) == {"blas", *kernels[:2]}
    assert locker.sdk()["gfx"] == ["gfx90a", "gfx942"]
    locker.lock(source, gfx=["gfx90a", "gfx942"], check=True)
    message = locker.refusal(source, gfx=["gfx90a", "gfx950"])
    assert "no packages for gfx950. It has them for gfx1100, gfx90a, gfx94x" in message
