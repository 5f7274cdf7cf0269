"""What clang for CUDA and clang for HIP have in common."""

load("//launcher/rules/private:names.bzl", "is_gpu_library", "is_shared_library", "root_above")
load(":flags.bzl", "with_previous")
load(":host.bzl", "is_for_any_compiler", "standard_in")
load(":vendor.bzl", "CUDA")
load(":versions.bzl", "release_of")

visibility("//...")

_WRAPPER = "/include/__clang_cuda_runtime_wrapper.h"
_HELPERS = (
    "clang-linker-wrapper",
    "clang-offload-bundler",
    "clang-offload-packager",
    "ld.lld",
    "lld",
    "llvm-link",
    "llvm-objcopy",
    "llvm-offload-binary",
)

# Host code has to agree with the rest of the program on these. Device code has none of them.
_OF_HOST_CODE = ("-fsanitize", "-fno-sanitize", "-fno-omit-frame-pointer", "-fstack-protector")

# nvcc's flags that take a value.
_FOR_THE_COMPILER = ("Xcompiler", "compiler-options")
_FOR_PTXAS = ("Xcuda-ptxas", "Xptxas", "ptxas-options")
_OF_PTXAS = ("maxrregcount",)

def _is_clang(name):
    return name == "clang" or name.startswith("clang-") and name.removeprefix("clang-").isdigit()

def _prefix(files):
    """AMD has it under two names, and only the real one is sure to have all that is beside it."""
    prefixes = [path.rpartition("bin/")[0] for path in files if _is_clang(("/" + path).rpartition("/bin/")[2])]
    ranked = [
        (each + "bin/lld" in files, each + "bin/clang" in files, release_of(each.rpartition("-")[2]), len(each), each)
        for each in prefixes
    ]
    return max(ranked)[-1] if ranked else None

def _is_loaded(path, file, prefix):
    beside = (prefix + "lib/" + file.basename, "lib/rocm_sysdeps/lib/" + file.basename)
    is_in_place = path in beside or root_above("/" + path.rpartition("/")[0]) == ""
    return is_shared_library(path) and not is_gpu_library(file.basename) and is_in_place

def find_clang(files):
    """Finds the clang that an SDK holds.

    Args:
      files: The SDK's, by their paths.

    Returns:
      None, or its `program`, its `major` version, all `by_name` that is beside it, the `files` that
      it needs, its `program_folders` and `library_folders`, and its folder of `resources` or None.
    """
    prefix = _prefix(files)
    if prefix == None:
        return None
    programs = prefix + "bin/"
    by_name = {path.removeprefix(programs): file for path, file in files.items() if path.startswith(programs)}
    wrappers = sorted([path for path in files if path.startswith(prefix + "lib/clang/") and path.endswith(_WRAPPER)])
    resources = wrappers[0].removesuffix(_WRAPPER) if wrappers else None
    headers = [file for path, file in files.items() if resources and path.startswith(resources + "/include/")]
    libraries = [file for path, file in files.items() if _is_loaded(path, file, prefix)]

    # In AMD's wheels `clang` only starts `clang-NN`.
    programs = [file for name, file in by_name.items() if _is_clang(name) or name in _HELPERS or name.endswith(".cfg")]
    return struct(
        by_name = by_name,
        files = depset(programs + libraries + headers),
        library_folders = depset([file.dirname for file in libraries]).to_list(),
        major = (release_of(resources.rpartition("/")[2]) + [0])[0] if resources else 0,
        program = by_name[min([name for name in by_name if _is_clang(name)])],
        program_folders = depset([file.dirname for file in programs]).to_list(),
        resources = files[wrappers[0]].path.removesuffix(_WRAPPER) if wrappers else None,
    )

def command_of(clang, host):
    """Returns the words that start what `find_clang` has found."""
    return [clang.program.path, "--target=" + host.triple, "-no-canonical-prefixes", "-resource-dir=" + clang.resources]

def listing_headers_in(path):
    """Returns the flags by which each pass adds what it reads. -MD would list only the host's side."""
    return [word for each in ("-header-include-file", path, "-sys-header-deps") for word in ("-Xclang", each)]

def split_host_flags(build, more):
    """Sorts `host_copts`.

    Args:
      build: What `configure` returned.
      more: Other flags for the host's side.

    Returns:
      Those for `both` sides, such as defines, and those for the `host`, with the toolchain's of that kind.
    """
    both, host = [], [flag for flag in build.host.flags if flag.startswith(_OF_HOST_CODE)]
    for previous, flag in with_previous(build.host_copts):
        if is_for_any_compiler(previous, flag):
            both.append(flag)
        elif not standard_in([flag]):
            host.append(flag)
    host += more

    # GCC's library has no function for that check.
    if not build.host.is_clang and any([flag.startswith("-fsanitize=") for flag in host]):
        host.append("-fno-sanitize=function")
    return struct(both = both, host = host)

def from_nvccs_flags(flags):
    """Lets one list of `copts` serve nvcc and clang.

    Args:
      flags: Those of either.

    Returns:
      clang's flags for `both` sides, for the `host`, for the `device`, and those for `ptxas`.
    """
    both, host, device, ptxas = [], [], [], []
    with_a_value = _FOR_THE_COMPILER + _FOR_PTXAS + _OF_PTXAS
    for previous, flag in with_previous(flags):
        name, has_value, value = flag.lstrip("-").partition("=")
        if previous.startswith("-") and previous.lstrip("-") in with_a_value:
            name, has_value, value = previous.lstrip("-"), "=", flag
        elif not flag.startswith("-") or previous.startswith("-X") and "=" not in previous:
            name = ""

        if name in CUDA.facts.clang_flags:
            for_clang, for_ptxas = CUDA.facts.clang_flags[name]
            device += [word for word in for_clang.split(" ") if word]
            ptxas += [word for word in for_ptxas.split(" ") if word]
        elif name not in with_a_value:
            both.append(flag)
        elif has_value and name in _OF_PTXAS:
            ptxas.append("--%s=%s" % (name, value))
        elif has_value:
            (host if name in _FOR_THE_COMPILER else ptxas).extend(value.split(","))
    return struct(both = both, device = device, host = host, ptxas = ptxas)
