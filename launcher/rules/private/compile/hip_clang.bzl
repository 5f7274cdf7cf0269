"""How the SDK's clang is found, checked and called for HIP. nvcc.bzl has the same functions."""

load("//launcher/rules/private:names.bzl", "architectures_in", "is_gpu_library", "is_shared_library", "root_above")
load("//launcher/rules/private:vendors.bzl", "COMPILERS", "LINKED")
load(":host.bzl", "for_another_clang", "is_for_any_compiler", "standard_in")
load(":versions.bzl", "dotted", "release_of")

visibility("//...")

_FACTS = struct(**COMPILERS["ROCm"])
_NEEDED = ("clang", "clang-offload-bundler", "lld")
_HELPERS = ("clang-linker-wrapper", "clang-offload-packager", "ld.lld", "llvm-link", "llvm-objcopy", "llvm-offload-binary")
_WRAPPER = "/include/__clang_hip_runtime_wrapper.h"
_ISA = "oclc_isa_version_"

# Host code has to agree with the rest of the program on these. Device code has none of them.
_FOR_THE_HOST = ("-fsanitize", "-fno-sanitize", "-fno-omit-frame-pointer", "-fstack-protector")

# clang calls llvm-mc to wrap linked device code in an object, and Debian has that in another package.
_ASSEMBLER = """#!/bin/sh
exec "$GPU_CLANG" -target "$2" -c -x assembler -o "$4" "$5"
"""

def _find(files):
    folders = [path.removesuffix("bin/clang") for path in files if path == "bin/clang" or path.endswith("/bin/clang")]

    # AMD has it under two names, and only the real one is sure to have all that is beside it.
    prefix = max([(each + "bin/lld" in files, release_of(each.rpartition("-")[2]), len(each), each) for each in folders] + [(False, [], 0, "")])[-1]
    by_name = {path[len(prefix + "bin/"):]: file for path, file in files.items() if path.startswith(prefix + "bin/")}
    resources = sorted([path.removesuffix(_WRAPPER) for path in files if path.startswith(prefix + "lib/clang/") and path.endswith(_WRAPPER)])[:1]
    bitcode = sorted([path.removesuffix("ocml.bc") for path in files if path.endswith("amdgcn/bitcode/ocml.bc")], key = len)[:1]
    data = tuple([each + "/include/" for each in resources] + bitcode)
    libraries = [
        file
        for path, file in files.items()
        if is_shared_library(path) and not is_gpu_library(file.basename) and
           (path in (prefix + "lib/" + file.basename, "lib/rocm_sysdeps/lib/" + file.basename) or root_above("/" + path.rpartition("/")[0]) == "")
    ]

    # In AMD's wheels `clang` only starts `clang-NN`.
    programs = [file for name, file in by_name.items() if name in _NEEDED + _HELPERS or name.endswith(".cfg") or name.removeprefix("clang-").isdigit()]
    needed = depset(programs + libraries + [file for path, file in files.items() if path.startswith(data)])
    return struct(
        missing = [name for name in _NEEDED if name not in by_name] + [name for name, found in {"clang's headers": resources, "the device libraries": bitcode}.items() if not found],
        by_name = by_name,
        files = needed,
        link_files = needed,
        program_folders = depset([file.dirname for file in programs]).to_list(),
        library_folders = depset([file.dirname for file in libraries]).to_list(),
        resources = [files[each + _WRAPPER].path.removesuffix(_WRAPPER) for each in resources],
        bitcode = [files[each + "ocml.bc"].dirname for each in bitcode],
        archs = ["gfx" + path.rpartition(_ISA)[2].removesuffix(".bc") for path in files if path.startswith(tuple(bitcode)) and _ISA in path],
    )

def _problem(build):
    known = build.tools.compiler.archs
    for arch in build.archs:
        if known and arch.partition(":")[0] not in known:
            return "the clang of %s can't compile for %s. It has %s. Change `archs`, or pin another release." % (build.tools.label, arch, ", ".join(sorted(known)))
    return None

def _is_arch(name):
    processor = name.partition(":")[0]
    return architectures_in(processor) == [processor] or (processor.startswith("gfx") and processor.endswith("-generic"))

def _common(build):
    return [
        build.tools.compiler.by_name["clang"].path,
        "--target=" + build.host.triple,
        "-no-canonical-prefixes",
        "-resource-dir=" + build.tools.compiler.resources[0],
        # Without these two, clang looks into the host's toolkits.
        "--rocm-path=" + build.sdk.includes[0].rpartition("/")[0],
        "--cuda-path=/dev/null",
        "-Qunused-arguments",
    ] + ["--offload-arch=" + arch for arch in build.archs]

def _version_flag(build):
    """Debian has no file that says which it is, and clang would assume 3.5."""
    stem = LINKED[_FACTS.runtime][0]
    release = max([release_of(file.basename.partition(".so.")[2]) for file in build.sdk.files.values() if file.basename.startswith(stem + ".so")])
    return "--hip-version=" + dotted((release + [0])[:2] if release else [6, 0])

def _prepare(ctx, build):
    own = [flag for previous, flag in zip([""] + build.host_copts, build.host_copts) if not is_for_any_compiler(previous, flag) and not standard_in([flag])]
    for_the_host = [flag for flag in build.host.flags if flag.startswith(_FOR_THE_HOST)] + own

    # GCC's library has no function for that check.
    if not build.host.is_clang and [flag for flag in for_the_host if flag.startswith("-fsanitize=")]:
        for_the_host.append("-fno-sanitize=function")
    return struct(
        inputs = [ctx.file._in_parallel],
        env = {},
        flags = (
            [_version_flag(build)] +
            for_another_clang(build.host, build.host.flags + build.host_copts) +
            [word for flag in for_the_host for word in ("-Xarch_host", flag)] +
            # As nvcc and hipcc do, whatever the host's level is.
            ([] if build.is_debug else ["-Xarch_device", "-O3"])
        ),
        passes = len(build.archs),
    )

_PRODUCTS = {
    "fatbin": ["--cuda-device-only", "--gpu-bundle-output"],
    "hsaco": ["--cuda-device-only", "--no-gpu-bundle-output"],
    # Relocatable code is bitcode, which is always optimized as it is linked.
    "lto": ["-fgpu-rdc"],
    "object": [],
    "relocatable": ["-fgpu-rdc"],
}

# nvcc includes its runtime's header in every file, and one source is to serve both.
_RUNTIME_HEADER = ["-include", "hip/hip_runtime.h"]

def _compile(build, prepared, step):
    return (["/bin/sh", prepared.inputs[0].path, str(step.jobs)] if step.jobs > 1 else []) + _common(build) + [
        "--rocm-device-lib-path=" + build.tools.compiler.bitcode[0],
        # The default hashes the source's absolute path.
        "-cuid=" + step.identity,
        "-std=c++%d" % min(build.standard, 20),
        "-c",
    ] + [
        # -MD would list only what the host's side reads.
        word
        for each in ("-header-include-file", step.dependencies, "-sys-header-deps")
        for word in ("-Xclang", each)
    ] + _PRODUCTS[step.product] + prepared.flags + _RUNTIME_HEADER + build.copts + ["-x", "hip"]

def _for_editors(build):
    root = build.sdk.includes[0].rpartition("/")[0]
    return ["-xhip", "--cuda-host-only", "--rocm-path=" + root, "-nogpulib", _version_flag(build)] + _RUNTIME_HEADER

def _link(ctx, build, _prepared, _scratch):
    assembler = ctx.actions.declare_file("_objs/%s/llvm-mc" % ctx.label.name)
    ctx.actions.write(assembler, _ASSEMBLER.replace("$GPU_CLANG", build.tools.compiler.by_name["clang"].path), is_executable = True)
    flags = ["-B" + assembler.dirname, "--hip-link", "-fgpu-rdc", "-r", "-nostdlib", "-no-hip-rt", "-fuse-ld=lld", "-Wl,--build-id=none"]
    return struct(
        command = _common(build) + flags + ["-O0" if build.is_debug else "-O3"],
        env = {},
        flags = [],
        inputs = [assembler],
        keeps_objects = False,
        runtime = [],
        section = "__CLANG_OFFLOAD_BUNDLE__hip",
        # Before clang 19 all linked device code has these names.
        shared_symbols = ["__hip_fatbin", "__hip_gpubin_handle"],
    )

HIP_CLANG = struct(
    name = "ROCm",
    facts = _FACTS,
    headers = ("hip/hip_runtime.h",),
    example_arch = "gfx942",
    has_default_arch = False,
    is_arch = _is_arch,
    find = _find,
    problem = _problem,
    prepare = _prepare,
    compile = _compile,
    link = _link,
    formats = ("fatbin", "hsaco"),
    needs_plain_paths = False,
    for_editors = _for_editors,
    wheel_folders = lambda _sdk: ["_rocm_sdk_core/lib"],
)
