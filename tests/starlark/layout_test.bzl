"""Where the files and links of an SDK's archives go."""

load("//third_party/fetch:layout.bzl", "lay_out")
load(":testing.bzl", "unit_test")

visibility("private")

def _archive(kind, files, links = {}, name = "package"):
    return {"files": files, "links": links, "name": name, "type": kind}

def _prefixes(expect):
    for kind, prefix in [
        ("tar.gz", ""),
        ("tar.gz", "rocm-gfx942/"),
        ("tar.gz", "wrapper/opt/rocm-6.3.4/"),
        ("zip", ""),
        ("zip", "rocm-gfx942/"),
        ("zip", "wrapper/opt/rocm-6.3.4/"),
        ("deb", "opt/rocm/core-7.14/"),
        ("deb", "usr/local/cuda-12.8/"),
        ("deb", "usr/"),
        ("whl", "nvidia/cu13/"),
        ("whl", "_rocm_sdk_core/"),
        ("conda", ""),
    ]:
        names = ["bin/hipcc", "lib/x86_64-linux-gnu/rocblas/4.4.1/library/TensileLibrary_lazy_gfx90a.dat"]
        layout = lay_out([_archive(kind, [prefix + name for name in names])], ["gfx90a"])
        expect.equal(layout.files, {name: [(0, prefix + name)] for name in names}, prefix)

def _licences_and_what_is_left_out(expect):
    files = ["info/licenses/COPYING", "info/index.json", "share/man/a.1", "share/BUILD", "share/kept"]
    layout = lay_out([_archive("conda", files, name = name) for name in ("a", "b")], [])
    expect.equal(sorted(layout.files), ["share/kept", "share/licenses/a/COPYING", "share/licenses/b/COPYING"])

def _links(expect):
    links = {
        "lib/absolute.so": "/lib/libb.so",
        "lib/dangling.so": "nothing",
        "lib/liba.so": "liba.so.1",
        "lib/liba.so.1": "../lib64/liba.so.1.0",
        "lib/loop": "loop",
        "lib/outside.so": "../../lib/libb.so",
        "lib/parent": "..",
        "lib64": "lib",
    }
    layout = lay_out([_archive("conda", ["lib/liba.so.1.0"], links), _archive("conda", ["lib/libb.so"])], [])
    expect.equal(layout.links, {
        "lib/absolute.so": "lib/libb.so",
        "lib/liba.so": "lib/liba.so.1.0",
        "lib/liba.so.1": "lib/liba.so.1.0",
        "lib64": "lib",
    })
    expect.equal(layout.contents[1], ["lib/libb.so", "lib64/libb.so"])

def _names_for_linkers(expect):
    layout = lay_out([_archive("whl", ["nvidia/cu13/lib/libcudart.so.13"])], [])
    expect.equal(layout.links, {"lib/libcudart.so": "lib/libcudart.so.13", "lib64": "lib"})
    for kind, root, lib in [
        ("conda", "targets/x86_64-linux/", "lib"),
        ("deb", "usr/local/cuda-13.0/targets/x86_64-linux/", "lib"),
        ("deb", "usr/", "lib/x86_64-linux-gnu"),
    ]:
        files = [root + "include/cuda_runtime.h", root + lib + "/libcublas.so.13"]
        (names,) = lay_out([_archive(kind, files)], []).contents
        expect.equal([name for name in ["include/cuda_runtime.h", "lib64/libcublas.so"] if name not in names], [], root)

prefixes_test = unit_test(_prefixes)
left_out_test = unit_test(_licences_and_what_is_left_out)
links_test = unit_test(_links)
names_for_linkers_test = unit_test(_names_for_linkers)

LAYOUT_TESTS = {
    "left_out": left_out_test,
    "links": links_test,
    "names_for_linkers": names_for_linkers_test,
    "prefixes": prefixes_test,
}
