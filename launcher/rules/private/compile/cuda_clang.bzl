"""How clang is found, checked and called for CUDA. compilers.bzl explains the functions.

cuda_clang.sh runs the steps. The SDK's ptxas and fatbinary follow clang, and nvcc links device code.
"""

load(":clang.bzl", "command_of", "find_clang", "from_nvccs_flags", "listing_headers_in", "split_host_flags")
load(":host.bzl", "for_another_clang", "write_flags")
load(":nvcc.bzl", "NVCC", "release_problem")
load(":vendor.bzl", "CUDA")

visibility("//...")

_NEEDED = ("fatbinary", "libdevice", "ptxas")

_FOR_BOTH_SIDES = [
    "--no-offload-new-driver",
    "-Qunused-arguments",
    "-Wno-option-ignored",
    "-Wno-unknown-cuda-version",
    # The optimizer warns even of a system header's loops, such as CUB's.
    "-Wno-pass-failed",
    # CUDA's headers refuse libc++ only on behalf of nvcc.
    "-D_ALLOW_UNSUPPORTED_LIBCPP",
    # Link-time optimization would merge files, each of which defines its device code under one name.
    "-fno-lto",
    "-fno-whole-program-vtables",
]

def _find(files):
    nvcc, clang = NVCC.find(files), find_clang(files)
    clang = clang if clang and clang.resources else None
    own = [nvcc.by_name[name] for name in _NEEDED if name in nvcc.by_name]
    return struct(
        by_name = (clang.by_name if clang else {}) | nvcc.by_name,
        clang = clang,
        files = depset(own, transitive = [clang.files] if clang else []),
        library_folders = clang.library_folders if clang else [],
        link_files = nvcc.link_files,
        missing = [name for name in _NEEDED if name not in nvcc.by_name],
        program_folders = nvcc.program_folders,
    )

def _problem(build):
    clang, facts = build.programs.clang, CUDA.facts
    if not clang and not build.host.is_clang:
        remedy = "Add conda-forge's clang-22 to gpu.yaml, or build with --repo_env=CC=clang."
        message = "its CUDA compiler is clang, and neither %s nor the C++ toolchain has one. %s"
        return message % (build.tools.label, remedy)
    if build.is_lto:
        return "clang can't write what lto = True needs. Set rdc = True in its place, or cuda_compiler = \"nvcc\"."
    if build.is_rdc and not all([name in build.programs.by_name for name in ("nvcc", "nvlink")]):
        message = "rdc = True needs nvcc and nvlink for the device link, which %s lacks. %s"
        return message % (build.tools.label, build.tools.remedy)

    # A toolchain need not say which it is.
    major = clang.major if clang else build.host.clang
    for arch in build.archs if major else []:
        least = facts.clang_architectures.get(arch.partition("_")[2], facts.least_clang)
        if major < least:
            message = "clang %d can't compile CUDA for %s. That takes clang %d or later, or cuda_compiler = \"nvcc\"."
            return message % (major, arch, least)
    return release_problem(build)

def _numbers(build):
    return depset([arch.partition("_")[2] for arch in build.archs]).to_list()

def _arch_list(build):
    """Thrust and CUB put this list into their names, and each pass would know only its own."""
    numbers = sorted({int(number.rstrip("af")) * 10: None for number in _numbers(build)})
    listed = ",".join([str(each) for each in numbers])
    return ["-Xclang", "-U__CUDA_ARCH_LIST__", "-Xclang", "-D__CUDA_ARCH_LIST__=" + listed]

def _prepare(ctx, build):
    clang, host, copts = build.programs.clang, build.host, from_nvccs_flags(build.copts)
    sides = split_host_flags(build, copts.host)
    if clang:
        command = command_of(clang, host) + for_another_clang(host, host.flags + sides.both)
    else:
        command = [host.compiler] + host.flags + sides.both

    # As nvcc does, whatever the host's level is. A level in `copts` is then the host's.
    for_the_device = ["-O3", "-g0", "-fno-stack-protector"] + copts.device
    files = [write_flags(ctx, "clang_host", sides.host), write_flags(ctx, "clang_device", for_the_device)]
    standard = ["-std=c++%d" % build.standard]
    return struct(
        command = command + _FOR_BOTH_SIDES + standard + _arch_list(build) + copts.both,
        env = {},
        inputs = [ctx.file._cuda_clang] + files,
        passes = len(_numbers(build)),
        ptxas = copts.ptxas,
    )

def _compile(build, prepared, step):
    script, for_the_host, for_the_device = prepared.inputs
    relocatable = ["--compile-only"] if build.is_rdc else []
    verbose = ["-v"] if step.product == "device_code" else []
    ptxas = prepared.ptxas + relocatable + verbose
    settings = {
        "archs": " ".join(build.archs),
        "cuda_h": [file.path for path, file in build.sdk.files.items() if ("/" + path).endswith("/include/cuda.h")][0],
        "device_flags": for_the_device.path,
        "host_flags": for_the_host.path,
        "is_rdc": "1" if build.is_rdc else "",
        "jobs": step.jobs,
        "libdevice": build.programs.by_name["libdevice"].dirname,
        "product": step.product,
        "ptxas_flags": " ".join(ptxas),
    }

    # The default of -cuid hashes the source's absolute path.
    own = ["-cuid=" + step.identity] + listing_headers_in(step.dependencies) + (["-fgpu-rdc"] if build.is_rdc else [])
    variables = ["%s=%s" % each for each in settings.items()]
    return ["env"] + variables + ["/bin/sh", script.path, step.source.path, step.output] + prepared.command + own

CUDA_CLANG = struct(
    name = "clang",
    find = _find,
    problem = _problem,
    prepare = _prepare,
    compile = _compile,
    link = NVCC.link,
)
