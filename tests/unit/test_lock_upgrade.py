"""`lock --upgrade` and `--upgrade-package`, for each kind of source."""

import shutil
from dataclasses import dataclass

import pytest

from gpu_runfiles._lock.upgrade import Upgrade
from support.locker import new_locker
from support.packages import publish_conda, publish_wheel
from support.server import Site
from support.vendor_sites import publish_deb, publish_redist

FIRST = {"blas": "1", "dnn": "1", "helper": "1", "runtime": "1"}


@dataclass
class Index:
    site: Site
    kind: str

    def publish(self, name, version, *needs):
        """A need is a name, or a name with its least version."""
        form = "{} (>= {})" if self.kind == "apt" else "{} >={}"
        needs = [each if isinstance(each, str) else form.format(*each) for each in needs]
        if self.kind == "apt":
            publish_deb(self.site.folder, name, version, {}, ", ".join(needs))
        else:
            publish = publish_wheel if self.kind == "pypi" else publish_conda
            publish(self.site.folder, name, version, {}, needs)

    def source(self, *packages):
        address = {"channel" if self.kind == "conda" else "url": self.site.url}
        suite = {"suite": "jammy"} if self.kind == "apt" else {}
        return {"kind": self.kind, "packages": packages or ["blas", "dnn"]} | address | suite

    def exactly(self, name, version):
        return f"{name}{'=' if self.kind == 'apt' else '=='}{version}"


def only(*names):
    return Upgrade(packages=names)


def versions(archives):
    return {name: archive["version"] for name, archive in archives.items()}


@pytest.fixture
def locker(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    return new_locker(tmp_path, monkeypatch)


@pytest.fixture(params=["pypi", "conda", "apt"])
def index(request, site, locker, capsys):
    """Locked at FIRST. Since then, all but dnn have had a version 2."""
    index = Index(site, request.param)
    index.publish("dnn", "1", "runtime", "helper")
    for version in "12":
        index.publish("blas", version, "runtime")
        index.publish("runtime", version)
        index.publish("helper", version)
        if version == "1":
            assert versions(locker.lock(index.source())) == FIRST
    capsys.readouterr()
    return index


def test_one_package_moves_with_what_it_newly_needs(index, locker, capsys):
    index.publish("dnn", "2", "runtime", "graph")
    index.publish("graph", "1")
    before = locker.archives()
    after = locker.lock(index.source(), upgrade=only("DNN"))
    assert versions(after) == {"blas": "1", "dnn": "2", "graph": "1", "runtime": "1"}
    assert all(after[name] == before[name] for name in ("blas", "runtime"))
    assert [line for line in capsys.readouterr().err.splitlines() if line.startswith("sdk (")] == [
        "sdk (linux-x86_64): dnn 1 -> 2",
        "sdk (linux-x86_64): graph 1 added",
        "sdk (linux-x86_64): helper 1 removed",
    ]
    locker.lock(index.source(), check=True)


def test_everything_moves_within_what_gpu_yaml_allows(index, locker, capsys):
    source = index.source(index.exactly("blas", "1"), "dnn")
    # Only dnn is free, so this edit alone moves nothing.
    assert versions(locker.lock(source, upgrade=only("dnn"))) == FIRST
    moved = locker.lock(source, upgrade=Upgrade(everything=True), with_urls=False)
    assert versions(moved) == FIRST | {"helper": "2", "runtime": "2"}
    assert index.site.url not in locker.file.read_text()
    capsys.readouterr()
    locker.lock(source, upgrade=Upgrade(everything=True), with_urls=False)
    assert "No pin moved" in capsys.readouterr().err


def test_a_version_that_needs_other_pins_to_move_says_so(index, locker, capsys):
    index.publish("dnn", "2", ("runtime", "2"), "helper")
    if index.kind == "apt":
        assert "Add --upgrade-package" in locker.refusal(index.source(), upgrade=only("dnn"))
    else:
        locker.lock(index.source(), upgrade=only("dnn"))
        assert "dnn is held at 1: 2 needs other pins to move" in capsys.readouterr().err
    assert versions(locker.archives()) == FIRST
    both = locker.lock(index.source(), upgrade=only("dnn", "runtime"))
    assert versions(both) == FIRST | {"dnn": "2", "runtime": "2"}


def test_a_pin_that_has_gone_from_its_source_is_not_moved_in_silence(index, locker):
    shutil.rmtree(index.site.folder)
    index.publish("dnn", "1", "runtime")
    index.publish("blas", "2", "runtime")
    index.publish("runtime", "2")
    assert "--upgrade" in locker.refusal(index.source(), upgrade=only("blas"))
    assert versions(locker.archives()) == FIRST


@pytest.mark.parametrize("index", ["apt"], indirect=True)
def test_a_name_that_is_not_pinned_is_refused(index, locker):
    message = locker.refusal(index.source(), upgrade=only("runtme"))
    assert "no package runtme to upgrade. Did you mean runtime?" in message


def test_a_replaced_file_is_taken_only_for_the_named_package(site, locker, capsys):
    source = {"kind": "redist", "url": site.url, "version": "1.0", "packages": ["a_b", "c"]}
    other = {"kind": "archive", "url": f"{site.url}/tree-1.0.tar"}

    def publish(content):
        (site.folder / "tree-1.0.tar").write_bytes(content)
        for name in source["packages"]:
            publish_redist(site.folder, "1.0", name, {"file": content})

    publish(b"first")
    before = locker.lock(source, other)
    publish(b"second")
    site.requests.clear()
    after = locker.lock(source, other, upgrade=only("a-b"))
    assert [name for name in after if after[name] != before[name]] == ["a_b"]
    assert "-> another file of that version" in capsys.readouterr().err
    assert "/tree-1.0.tar" not in site.requests
    after = locker.lock(source, other, upgrade=Upgrade(everything=True))
    assert all(after[name]["sha256"] != before[name]["sha256"] for name in before)
