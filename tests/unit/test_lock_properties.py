"""The lock survives reading, owes nothing to order, and is never made worse when damaged."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpu_runfiles._formats import lockfile
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock.command import lock
from support.damage import damaged_bytes, damaged_structure
from support.locker import new_locker
from support.seeded import seeded
from support.vendor_sites import publish_deb, publish_redist, write_release

NAMES = ["rocblas", "hipblaslt", "comgr", "libelf1", "rocblas-gfx90a", "rocblas-gfx942"]
some_names = st.lists(st.sampled_from(NAMES), unique=True, max_size=3)
texts = st.text(min_size=1, max_size=8)
archives = st.builds(
    Archive,
    name=st.sampled_from(NAMES),
    **dict.fromkeys(["version", "source", "type", "path", "sha256"], texts),
    url=st.sampled_from(["", "https://example.com/a%20b"]),
    license=st.text(max_size=8),
    depends=some_names.map(tuple),
)


@pytest.fixture
def locker(tmp_path, monkeypatch):
    return new_locker(tmp_path, monkeypatch)


@seeded(50)
@given(st.lists(archives, unique_by=lambda archive: archive.name))
def test_pins_are_read_as_they_were_written(locker, archives):
    request = {"platform": "any"}
    pins = lockfile.make_pins(request, archives)
    lockfile.write(
        locker.file, {"format": 1, "sdks": {"a": {"platforms": {"b": {"pins": [pins]}}}}}
    )
    (read,) = lockfile.all_pins(lockfile.read(locker.file))
    assert lockfile.answers(read, request)
    assert lockfile.make_pins(request, lockfile.archives_of(read)[::-1]) == pins
    assert {(each.name, each.path, each.license) for each in lockfile.archives_of(read)} == {
        (each.name, each.path, each.license) for each in archives
    }


@seeded(40)
@given(
    offered=st.dictionaries(st.tuples(st.sampled_from(NAMES), st.sampled_from("12")), some_names),
    wanted=some_names.filter(bool),
    data=st.data(),
)
def test_order_and_history_leave_no_trace(locker, offered, wanted, data):
    offered = {(name, "1"): [] for name in wanted} | offered
    index = locker.folder / "apt/Packages"
    index.parent.mkdir(exist_ok=True)
    source = {"kind": "apt", "url": index.parent.as_uri(), "suite": "./"}

    def lock_afresh(order, **options):
        index.write_text(
            "".join(
                f"Package: {name}\nVersion: {version}\nArchitecture: all\nSHA256: {version * 64}\n"
                f"Filename: {name}_{version}.deb\nDepends: {', '.join(order(depends))}\n\n"
                for (name, version), depends in order(list(offered.items()))
            )
        )
        write_release(index.parent)
        locker.file.unlink(missing_ok=True)
        platforms = order(["linux-x86_64", "linux-aarch64"])
        locker.lock(source | {"packages": order(wanted)}, platforms=platforms, **options)
        return locker.file.read_bytes()

    first = lock_afresh(list)
    lock_afresh(lambda items: data.draw(st.permutations(items)), with_urls=False)
    index.unlink()
    lock(locker.folder / "gpu.yaml", check=False, with_urls=True)
    assert locker.file.read_bytes() == first


@pytest.fixture
def good(locker, site) -> bytes:
    """A lock whose server has gone, so that what is lost from it can't be had again."""
    publish_redist(site.folder, "12.8.1", "libcublas", {})
    publish_deb(site.folder, "rocblas", "1", {}, "libelf1")
    publish_deb(site.folder, "libelf1", "1", {})
    locker.lock(
        {"kind": "redist", "url": site.url, "version": "12.8.1", "packages": ["libcublas"]},
        {"kind": "apt", "url": site.url, "suite": "jammy", "packages": ["rocblas"]},
        gfx=["gfx942"],
    )
    shutil.rmtree(site.folder)
    return locker.file.read_bytes()


def without_urls(content: bytes):
    """Addresses are the user's to change, since the hashes fix the content."""
    return json.loads(content, object_hook=lambda record: record | {"url": None})


def check_damaged(locker, good: bytes, damaged: bytes) -> None:
    locker.file.write_bytes(damaged)
    for check in True, False:
        try:
            lock(locker.folder / "gpu.yaml", check=check, with_urls=True)
        except UserError as error:
            message = str(error)
        else:
            assert without_urls(locker.file.read_bytes()) == without_urls(good)
            continue
        assert locker.file.read_bytes() == damaged
        assert message.startswith(str(locker.file)) or (not check and "HTTP 404" in message)


@seeded(250)
@given(data=st.data())
def test_a_damaged_lock_is_mended_or_left_alone(locker, good, data):
    structures = damaged_structure(json.loads(good)).map(lambda value: json.dumps(value).encode())
    check_damaged(locker, good, data.draw(structures | damaged_bytes(good)))


@pytest.mark.parametrize("url", [1, ["a"], None])
def test_an_address_that_is_no_text_is_damage(locker, good, url):
    damaged = json.loads(good)
    lockfile.all_pins(damaged)[0]["archives"][0]["url"] = url
    locker.file.write_text(json.dumps(damaged))
    with pytest.raises(UserError, match=r"is damaged .* is no address"):
        lock(locker.folder / "gpu.yaml", check=True, with_urls=True)
