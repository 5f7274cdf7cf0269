"""Which archives get an image layer of their own."""

load("//launcher/rules/private/release:layers.bzl", "sort_into_layers")
load(":testing.bzl", "unit_test")

visibility("private")

def _archive(name, *paths):
    runfiles = [(path, struct(basename = path.rpartition("/")[2], is_directory = False)) for path in paths]
    return [struct(package = struct(kind = "archive", label = "@cuda", name = name, root = "a", sdk = "cuda"), runfiles = runfiles)]

def _sort_into_layers(expect):
    few = _archive("compat", "a/libcuda.so.1") + _archive("stub", "a/stubs/libcublas.so") + _archive("zlib", "a/libz.so.1")
    few += _archive("a+", "a/libcudnn.so.9") + _archive("a$", "a/libnccl.so.2")
    few += _archive("a$-gfx942", "a/.kpack/a_gfx942.kpack")
    sizes = {name: [len(part.runfiles) for part in parts.values()] for name, parts in sort_into_layers(few).items()}
    expect.equal(sizes, {"cuda.a": [1], "cuda.a~2": [2], "cuda.compat": [1], "others": [2]})

    many = []
    for number in range(100):
        many += _archive("p%d" % number, "a/libcudnn_%d.so" % number)
    layers = sort_into_layers(many)

    # The program's and that of small wheels make 64.
    expect.equal((len(layers), len(layers["others"])), (62, 39))

layers_test = unit_test(_sort_into_layers)
