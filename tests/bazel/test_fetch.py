"""The module extension and the repository rules, on wheels and conda packages."""

import json
import os
import re
import threading
import uuid

import pytest

from support.bazel import MODULE
from support.commands import REPOSITORY
from support.libraries import write_files
from support.packages import publish_conda, publish_wheel

RELEASED_LOCK = (REPOSITORY / "tests/compat/format_1/gpu.lock.json").read_text()


def unique() -> bytes:
    """Content that the repository cache can't have seen."""
    return uuid.uuid4().bytes


def conda_yaml(site, packages: str) -> str:
    source = f"{{kind: conda, channel: '{site.url}', packages: {packages}}}"
    return f"sdks: {{rocm: {{sources: [{source}]}}}}"


def downloads(site) -> list[str]:
    archives = [path for path in site.requests if path.endswith((".conda", ".whl"))]
    site.requests.clear()
    return sorted(path.rpartition("/")[2] for path in archives)


def test_archives_become_one_real_directory(workspace, site):
    first = {
        "lib/liba.so.1.0": unique(),
        "lib/liba.so.1": "liba.so.1.0",
        "lib/absolute.so": "/lib/libb.so",
        "lib/dangling.so": "nothing",
        "lib/outside.so": "../../../../etc/passwd",
        "lib/loop": "loop",
        "share/it's $(odd) %packages% name": b"odd",
        "share/BUILD": b"not Starlark",
        "share/a:b": b"",
        "lib64": "lib",
    }
    publish_conda(site.folder, "first", "1", first, depends=["meta"])
    publish_conda(site.folder, "meta", "1", {}, depends=["second"])
    publish_conda(site.folder, "second", "1", {"lib/libb.so": unique()})
    workspace.lock(conda_yaml(site, "[first]"))
    files = workspace.bazel("cquery", "--output=files", "@rocm").stdout.splitlines()
    libraries = ["absolute.so", "liba.so.1", "liba.so.1.0", "libb.so"]
    assert sorted(file.split("/", 2)[2] for file in files) == [
        *(f"{folder}/{name}" for folder in ("lib", "lib64") for name in libraries),
        *(f"share/gpu_runfiles/{name}.json" for name in ("first", "meta", "second")),
        "share/it's $(odd) %packages% name",
        *(f"share/licenses/{name}/LICENSE" for name in ("first", "meta", "second")),
    ]
    lib = workspace.repository("rocm.linux-x86_64") / "lib"
    assert sorted(os.listdir(lib)) == libraries
    assert os.readlink(lib / "absolute.so") == "libb.so"
    assert not (lib / "libb.so").is_symlink()
    assert (lib / "libb.so").stat().st_nlink == 2


def test_nothing_is_fetched_unasked_or_twice(workspace, site):
    for name, version in (("a", "1"), ("b", "1"), ("b", "2")):
        publish_conda(site.folder, name, version, {f"share/{name}": unique()})
    workspace.lock(conda_yaml(site, "[a, b=1]"))
    workspace.package(
        "lazy",
        """
        gpu_py_binary(name = "without", main = "main.py", srcs = ["main.py"])
        gpu_py_binary(name = "with", main = "main.py", srcs = ["main.py"], sdks = ["@rocm"])
        """,
        main_py="",
    )
    workspace.bazel("build", "//lazy:without")
    assert downloads(site) == []
    workspace.bazel("build", "//lazy:with")
    assert downloads(site) == ["a-1-0.conda", "b-1-0.conda"]

    def unpacked_at():
        return (workspace.repository("archive_a_*") / "index.json").stat().st_mtime_ns

    assembled = workspace.repository("rocm.linux-x86_64") / "BUILD.bazel"
    before = unpacked_at(), assembled.stat().st_mtime_ns
    changed = {"UNRELATED": "1", "CUDA_HOME": "/x", "GPU_RUNFILES_MIRROR_CONDA": site.url}
    workspace.bazel("build", "//lazy:with", env=changed)
    assert (unpacked_at(), assembled.stat().st_mtime_ns) == before

    workspace.lock(conda_yaml(site, "[a, b=2]"))
    workspace.bazel("build", "//lazy:with")
    assert downloads(site) == ["b-2-0.conda"]
    assert unpacked_at() == before[0]


def test_a_build_for_one_vendor_fetches_nothing_of_the_other(workspace, site):
    vendors = ("cuda", "rocm")
    for name in vendors:
        publish_conda(site.folder, name, "1", {f"share/{name}": unique()})
    sources = {name: {"kind": "conda", "channel": site.url, "packages": [name]} for name in vendors}
    workspace.lock(json.dumps({"sdks": {name: {"sources": [sources[name]]} for name in vendors}}))
    workspace.package(
        "either",
        """
        SDKS = {"@gpu_runfiles//vendor:" + name: "@" + name for name in ("cuda", "rocm")}
        gpu_py_binary(
            name = "main",
            srcs = ["main.py"],
            sdks = select({key: [SDKS[key]] for key in SDKS} | {"//conditions:default": []}),
        )
        gpu_cc_library(
            name = "kernel",
            sdk = select(SDKS | {"//conditions:default": None}),
            target_compatible_with = select({
                "@gpu_runfiles//vendor:none": ["@platforms//:incompatible"],
                "//conditions:default": [],
            }),
        )
        gpu_cc_library(
            name = "unguarded",
            sdk = select(SDKS | {"//conditions:default": None}),
            tags = ["manual"],
        )
        """,
        main_py="",
    )
    workspace.bazel("build", "//either:all")
    assert "it has no `sdk`" in workspace.bazel("build", "//either:unguarded", fails=True).stderr
    assert downloads(site) == []
    for name in vendors:
        workspace.bazel("build", f"--@gpu_runfiles//:vendor={name}", "//either:main")
        assert downloads(site) == [f"{name}-1-0.conda"]


def test_gpu_lock_updates_a_lock_and_tests_it_offline(workspace, site):
    folder = workspace.folder / "pins/it's"
    workspace.package(
        "pins",
        """gpu_lock(name = "gpu", src = "it's/gpu.yaml", urls = False)""",
        loads='load("@gpu_runfiles//:defs.bzl", "gpu_lock")',
    )
    workspace.write({"MODULE.bazel": MODULE + 'gpu.sdks(lock = "//pins:it\'s/gpu.lock.json")'})

    def failure() -> str:
        site.requests.clear()
        said = workspace.bazel("test", "//pins:gpu_test", fails=True).stdout
        assert site.requests == []
        return said

    publish_conda(site.folder, "a", "1", {})
    write_files(folder, {"gpu.yaml": conda_yaml(site, "[a]")})
    assert "pins/it's/gpu.lock.json doesn't exist. Run: bazel run //pins:gpu.update" in failure()
    workspace.bazel("run", "//pins:gpu.update")
    publish_conda(site.folder, "a", "2", {})
    moved = workspace.bazel("run", ":gpu.update", "--", "--upgrade", cwd=folder.parent).stderr
    assert "a 1 -> 2" in moved
    assert site.url not in (folder / "gpu.lock.json").read_text()
    workspace.bazel("test", "//pins:all")
    write_files(folder, {"gpu.yaml": conda_yaml(site, "[a=1]")})
    assert "for linux-x86_64. Run: bazel run //pins:gpu.update" in failure()


def test_a_stale_lock_stops_only_what_uses_its_sdk(workspace, site):
    for version in "12":
        publish_conda(site.folder, "a", version, {"share/a": unique()})
    workspace.lock(conda_yaml(site, "[a=1]"))
    workspace.package(
        "stale",
        """
        gpu_py_binary(name = "without", main = "main.py", srcs = ["main.py"])
        gpu_py_binary(name = "with", main = "main.py", srcs = ["main.py"], sdks = ["@rocm"])
        genrule(name = "as_tool", tools = ["@rocm"], outs = ["out"], cmd = "touch $@")
        """,
        main_py="",
    )
    workspace.bazel("build", "//stale:all")
    workspace.write({"gpu.yaml": conda_yaml(site, "[a=2]")})
    site.requests.clear()
    workspace.bazel("build", "//stale:without")
    for target in ("with", "as_tool"):
        said = workspace.bazel("build", f"//stale:{target}", fails=True).stderr
        assert "gpu.lock.json is out of date: it doesn't match gpu.yaml:1" in said
    assert site.requests == []
    workspace.bazel(*re.search(r"Run: bazel (.*)", said)[1].split())
    workspace.bazel("build", "//stale:all")
    assert downloads(site) == ["a-2-0.conda"]

    (workspace.folder / "gpu.yaml").unlink()
    workspace.write({"stale/other.yaml": conda_yaml(site, "[a=1]")})
    workspace.bazel("build", "//stale:as_tool")
    module = (workspace.folder / "MODULE.bazel").read_text()
    workspace.write({"MODULE.bazel": module.replace("(lock", '(src = "//stale:other.yaml", lock')})
    said = workspace.bazel("build", "//stale:as_tool", fails=True).stderr
    assert (
        "Run: bazel run @gpu_runfiles//:cli -- lock stale/other.yaml --output=gpu.lock.json" in said
    )


def test_downloads_run_in_parallel(workspace, site):
    for name in "cd":
        publish_conda(site.folder, name, "1", {f"share/{name}": unique()})
    workspace.lock(conda_yaml(site, "[c, d]"))
    both_asked = threading.Barrier(2)
    site.intercept = lambda request: both_asked.wait(timeout=30) < 0
    workspace.bazel("build", "@rocm")
    assert not both_asked.broken
    assert len(downloads(site)) == 2


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data + b"x"])
def test_a_damaged_archive_is_named_and_the_next_fetch_recovers(workspace, site, damage):
    archive = publish_conda(site.folder, "hurt", "1", {"share/file": unique()})
    workspace.lock(conda_yaml(site, "[hurt]"))
    whole = archive.read_bytes()
    archive.write_bytes(damage(whole))
    message = workspace.bazel("build", "@rocm", fails=True).stderr
    assert "Checksum was" in message
    assert "Can't fetch hurt 1" in message
    archive.write_bytes(whole)
    workspace.bazel("build", "@rocm")


def test_a_lock_without_addresses_takes_them_from_mirrors(workspace, site):
    publish_conda(site.folder / "channel", "e", "1", {"share/e": unique()})
    publish_wheel(site.folder / "simple", "w", "1", {"nvidia/w/lib/libw.so.1": unique()})
    sources = [
        {"kind": "conda", "name": "my-conda", "channel": f"{site.url}/channel", "packages": ["e"]},
        {"kind": "pypi", "name": "mine", "url": f"{site.url}/simple", "packages": ["w"]},
    ]
    lock = workspace.lock(json.dumps({"sdks": {"cuda": {"sources": sources}}}), "--no-urls")
    assert site.url not in json.dumps(lock)
    mirrors = {"GPU_RUNFILES_MIRROR_MINE": f"{site.url}/simple"}
    message = workspace.bazel("build", "@cuda", env=mirrors, fails=True).stderr
    assert "no address for it" in message
    assert "GPU_RUNFILES_MIRROR_MY_CONDA" in message

    mirrors["GPU_RUNFILES_MIRROR_MY_CONDA"] = f"{site.url}/channel/"
    workspace.bazel("build", "@cuda", env=mirrors)
    root = workspace.repository("cuda.linux-x86_64")
    assert sorted(os.listdir(root / "lib")) == ["libw.so", "libw.so.1"]
    downloads(site)
    workspace.bazel("clean", "--expunge")
    workspace.bazel("build", "@cuda")
    assert site.requests == []


def test_an_unusable_lock_is_explained(workspace):
    workspace.use_sdks("cuda")
    workspace.write({"gpu.lock.json": "{}"})
    assert "gpu.lock.json is not a lock" in workspace.bazel("query", "@cuda", fails=True).stderr


@pytest.mark.parametrize("saved", [{}, {"newline": "\r\n", "encoding": "utf-8-sig"}], ids=repr)
def test_the_released_lock_declares_its_targets(workspace, tmp_path, saved):
    """Never edit that lock to make this pass: compat/test_format_1.py says why."""
    sdks = json.loads(RELEASED_LOCK)["sdks"]
    workspace.use_sdks(*sdks)
    (workspace.folder / "gpu.lock.json").write_text(RELEASED_LOCK, **saved)
    (tmp_path / "no_fetching").write_text("block example.com\n")
    found = workspace.bazel(
        "query",
        f"--experimental_downloader_config={tmp_path / 'no_fetching'}",
        " + ".join(f"@{name}//:all" for name in sdks),
    )
    assert set(found.stdout.split()) == {
        f"@{name}//:{target}"
        for name, sdk in sdks.items()
        for target in (name, *sdk["platforms"]["linux-x86_64"]["libraries"])
    }


def test_the_root_wins_and_dependencies_must_agree(workspace, site):
    locks = {}
    for version in "123":
        publish_conda(site.folder, "f", version, {f"share/version{version}": unique()})
        locks[version] = json.dumps(workspace.lock(conda_yaml(site, f"[f={version}]")))

    def with_dependencies(*versions):
        lines = ""
        for number, version in enumerate(versions):
            module = f"""
module(name = "dep{number}")
bazel_dep(name = "gpu_runfiles", version = "0.1.0")
use_extension("@gpu_runfiles//:extensions.bzl", "gpu").sdks(lock = "//:gpu.lock.json")
"""
            files = {"MODULE.bazel": module, "BUILD.bazel": "", "gpu.lock.json": locks[version]}
            folder = write_files(site.folder.parent / f"dep{number}", files)
            lines += f'bazel_dep(name = "dep{number}")\n'
            lines += f'local_path_override(module_name = "dep{number}", path = "{folder}")\n'
        return lines

    query = ["cquery", "--output=files", "@rocm"]
    workspace.use_sdks("rocm", more=with_dependencies("1", "2"))
    assert "version3" in workspace.bazel(*query).stdout
    workspace.write(
        {"MODULE.bazel": MODULE + 'use_repo(gpu, "rocm")\n' + with_dependencies("1", "2")}
    )
    assert "differently" in workspace.bazel(*query, fails=True).stderr
    with_dependencies("1", "1")
    assert "version1" in workspace.bazel(*query).stdout
