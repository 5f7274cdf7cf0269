"""How the SDK's clang is found, checked and called for HIP. compilers.bzl explains the functions."""

load(":clang.bzl", "command_of", "find_clang", "from_nvccs_flags", "listing_headers_in", "split_host_flags")
load(":host.bzl", "for_another_clang")
load(":vendor.bzl", "HIP_RUNTIME_HEADER", "rocm_flags")

visibility("//...")

_NEEDED = ("clang-offload-bundler", "lld")
_ISA = "oclc_isa_version_"

# clang calls llvm-mc to wrap linked device code in an object, and Debian has that in another package.
_ASSEMBLER = """#!/bin/sh
exec "$GPU_CLANG" -target "$2" -c -x assembler -o "$4" "$5"
"""

def _find(files):
    clang = find_clang(files)
    candidates = [path.removesuffix("ocml.bc") for path in files if path.endswith("amdgcn/bitcode/ocml.bc")]
    bitcode = sorted(candidates, key = len)[:1]
    device_libraries = {path: file for path, file in files.items() if path.startswith(tuple(bitcode))}
    by_name = clang.by_name if clang else {}
    parts = {"clang": clang} | {name: name in by_name for name in _NEEDED}
    parts |= {"clang's headers": clang and clang.resources, "the device libraries": bitcode}
    needed = depset(device_libraries.values(), transitive = [clang.files] if clang else [])
    return struct(
        archs = ["gfx" + path.rpartition(_ISA)[2].removesuffix(".bc") for path in device_libraries if _ISA in path],
        bitcode = [files[each + "ocml.bc"].dirname for each in bitcode],
        by_name = by_name,
        clang = clang,
        files = needed,
        library_folders = clang.library_folders if clang else [],
        link_files = needed,
        missing = [name for name, is_there in parts.items() if not is_there],
        program_folders = clang.program_folders if clang else [],
    )

def _problem(build):
    known = build.programs.archs
    for arch in build.archs:
        if known and arch.partition(":")[0] not in known:
            message = "the clang of %s can't compile for %s. It has %s. Change `archs`, or pin another release."
            return message % (build.tools.label, arch, ", ".join(sorted(known)))
    return None

def _common(build):
    # Without these, clang looks into the host's toolkits.
    toolkits = rocm_flags(build.sdk) + ["--cuda-path=/dev/null"]
    archs = ["--offload-arch=" + arch for arch in build.archs]
    return command_of(build.programs.clang, build.host) + toolkits + ["-Qunused-arguments"] + archs

def _only_for(side, flags):
    return [word for flag in flags for word in ("-Xarch_" + side, flag)]

def _prepare(ctx, build):
    copts = from_nvccs_flags(build.copts)
    sides = split_host_flags(build, copts.host)

    # As nvcc and hipcc do, whatever the host's level is.
    for_the_device = ([] if build.is_debug else ["-O3"]) + copts.device
    flags = for_another_clang(build.host, build.host.flags + sides.both)
    flags += _only_for("host", sides.host) + _only_for("device", for_the_device)
    return struct(
        env = {},
        flags = flags + HIP_RUNTIME_HEADER + copts.both,
        inputs = [ctx.file._in_parallel],
        passes = len(build.archs),
    )

_PRODUCTS = {
    "device_code": [
        "--cuda-device-only",
        "--gpu-bundle-output",
        "--save-temps=obj",
        "-Rpass-analysis=kernel-resource-usage",
    ],
    "fatbin": ["--cuda-device-only", "--gpu-bundle-output"],
    "hsaco": ["--cuda-device-only", "--no-gpu-bundle-output"],
    "object": [],
}

def _compile(build, prepared, step):
    is_parallel = step.jobs > 1 and step.product != "device_code"
    in_parallel = ["/bin/sh", prepared.inputs[0].path, str(step.jobs)] if is_parallel else []
    return in_parallel + _common(build) + [
        "--rocm-device-lib-path=" + build.programs.bitcode[0],
        # The default hashes the source's absolute path.
        "-cuid=" + step.identity,
        "-std=c++%d" % min(build.standard, 20),
        "-c",
    ] + (
        listing_headers_in(step.dependencies) +
        _PRODUCTS[step.product] +
        # Relocatable code is bitcode, which is always optimized as it is linked.
        (["-fgpu-rdc"] if build.is_rdc else []) +
        prepared.flags +
        ["-x", "hip", step.source.path, "-o", step.output]
    )

def _link(ctx, build, _scratch):
    assembler = ctx.actions.declare_file("_objs/%s/llvm-mc" % ctx.label.name)
    script = _ASSEMBLER.replace("$GPU_CLANG", build.programs.clang.program.path)
    ctx.actions.write(assembler, script, is_executable = True)
    flags = [
        "-B" + assembler.dirname,
        "--hip-link",
        "-fgpu-rdc",
        "-r",
        "-nostdlib",
        "-no-hip-rt",
        "-fuse-ld=lld",
        "-Wl,--build-id=none",
    ]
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
    name = "HIP's clang",
    find = _find,
    problem = _problem,
    prepare = _prepare,
    compile = _compile,
    link = _link,
)
