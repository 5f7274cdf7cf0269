"""How nvcc is found, checked and called. hip_clang.bzl has the same functions."""

load("//launcher/rules/private:vendors.bzl", "COMPILERS", "LINKED")
load(":host.bzl", "standard_in", "write_flags")
load(":versions.bzl", "dotted", "major_of", "release_of")

visibility("//...")

_FACTS = struct(**COMPILERS["CUDA"])
_PROGRAMS = ("nvcc", "cicc", "cudafe++", "fatbinary", "ptxas")
_HEADERS = ("cuda_runtime.h", "crt/host_config.h")

# nvcc hands its arguments to a shell, and splits some at commas.
_NEVER_IN_QUOTES = "\"$`\\,"

# nvcc writes the host's code anew, with casts and line markers of its own, and adds code that these warn of.
_NOT_FOR_GENERATED_CODE = ["-Wno-" + each for each in "pedantic old-style-cast cast-qual missing-declarations redundant-decls unused-macros zero-as-null-pointer-constant".split(" ")]
_OF_GCC = ["-Wno-useless-cast"]
_OF_CLANG = ["-Wno-unknown-warning-option", "-Wno-gnu-line-marker", "-Wno-missing-prototypes", "-Wno-reserved-identifier"]

def _find(files):
    by_name = {}
    for path in sorted(files, key = len):
        folder, _, name = path.rpartition("/")
        if folder.endswith(("bin", "bin/crt", "libdevice")):
            by_name.setdefault("libdevice" if name.startswith("libdevice") else name, files[path])
    wanted = _PROGRAMS + ("libdevice",)
    found = {name: by_name[name] for name in wanted + ("nvlink", "nvcc.profile", "link.stub") if name in by_name}
    optimizer = [files[path] for path in sorted(files, key = len) if path.rpartition("/")[2].startswith("libnvvm.so")]
    return struct(
        missing = [name for name in wanted if name not in found],
        by_name = by_name,
        files = depset([found[name] for name in wanted if name in found]),
        link_files = depset([file for name, file in found.items() if name not in ("cicc", "cudafe++")] + optimizer),
        optimizer = optimizer,
        program_folders = depset([found[name].dirname for name in _PROGRAMS if name in found]).to_list(),
        library_folders = [],
    )

def _newest(versions, words):
    """Returns the release and the name of a package that has one of the words in its name."""
    found = [(release_of(version), name) for name, version in versions.items() if [word for word in name.replace("_", "-").split("-") if word in words]]
    return max(found + [([], "")])

def _problem(build):
    release, name = _newest(build.tools.versions, ["nvcc"])
    if not release:
        return None
    for word in _FACTS.same_version:
        other, other_name = _newest(build.tools.versions, [word])
        if other and other != release:
            return "%s has %s %s and %s %s, which work only at one version. Pin %s to %s." % (
                (build.tools.label, name, dotted(release), other_name, dotted(other), other_name, build.tools.versions[name])
            )
    runtime = major_of(build.sdk.libraries[LINKED[_FACTS.runtime][0]])
    if runtime and runtime != release[0]:
        return "%s has nvcc %s and the runtime of CUDA %d. Pin both from one release." % (build.sdk.label, dotted(release), runtime)
    return _table_problem(build, release) if release <= _FACTS.known_until else None

def _table_problem(build, release):
    known = [number for number, span in _FACTS.architectures.items() if span[0] <= release and release < (span + [[99]])[1]]
    for arch in build.archs:
        if arch.partition("_")[2].rstrip("af") not in known:
            return "nvcc %s can't compile for %s. It has sm_%s. Change `archs`, or pin another release." % (dotted(release), arch, ", sm_".join(known))
    newest = max([9] + [int(gcc) for gcc, since in _FACTS.gcc.items() if since <= release])
    if build.host.gcc > newest and not [flag for flag in build.copts if flag.endswith("-allow-unsupported-compiler")]:
        return "nvcc %s takes GCC up to %d, and the C++ toolchain's is %d. Use an older one, as with --repo_env=CC=gcc-%d, pin a newer nvcc, or add -allow-unsupported-compiler to copts." % (
            (dotted(release), newest, build.host.gcc, newest)
        )
    return None

def _is_arch(name):
    kind, _, number = name.partition("_")
    return kind in ("sm", "compute") and number.removesuffix("a").removesuffix("f").isdigit()

def _common(build, scratch, kind = None):
    codes = depset(["--generate-code=arch=compute_%s,code=%s_%s" % (number, kind or own, number) for own, _, number in [arch.partition("_") for arch in build.archs]])
    return [
        build.tools.compiler.by_name["nvcc"].path,
        "--compiler-bindir=" + build.host.compiler,
        # Otherwise the names of temporary files get into the output.
        "--keep",
        "--keep-dir=" + scratch,
        # The profile would tie nvcc to one layout, and to the headers of the executor's platform.
        "--dont-use-profile",
        "--libdevice-directory=" + build.tools.compiler.by_name["libdevice"].dirname,
    ] + codes.to_list()

def _prepare(ctx, build):
    """The host compiler reads its flags from a file, since nvcc would not pass them on as they are."""
    flags = build.host.flags + build.host_copts

    # The last step compiles preprocessed text, which has these headers in it already.
    forced = [flag for previous, flag in zip([""] + flags, flags) if previous == "-include"]
    passed = [flag for previous, flag in zip([""] + flags, flags) if "-include" not in (previous, flag) and not standard_in([flag])]

    # Link-time optimization would merge files, each of which defines its device code under one name.
    passed = [flag for flag in passed if not flag.startswith(("-pedantic", "-fwhole-program-vtables"))] + ["-fno-lto"]
    file = write_flags(ctx, passed + _NOT_FOR_GENERATED_CODE + (_OF_CLANG if build.host.is_clang else _OF_GCC))
    return struct(
        inputs = [file],
        flags = ["--compiler-options=@" + file.path] + ["--pre-include=" + each for each in forced],
        env = {"CICC_PATH": build.tools.compiler.by_name["cicc"].dirname},
        passes = len({arch.partition("_")[2]: None for arch in build.archs}),
    )

def _compile(build, prepared, step):
    odd = [each for each in _NEVER_IN_QUOTES.elems() if each in step.source.path]
    if odd:
        fail("%s: nvcc can't take a path with %r in it. Rename %s." % (build.label, odd[0], step.source.short_path))
    is_lto = step.product == "lto"
    return _common(build, step.scratch, {"lto": "lto", "ptx": "compute"}.get(step.product)) + [
        # These would hash the source's absolute path.
        "-Xcudafe=--orig_src_path_name=" + step.identity,
        "-Xcicc=--orig_src_path_name=" + step.identity,
        "--x=cu",
        "--" + {"lto": "device-c", "object": "compile", "relocatable": "device-c"}.get(step.product, step.product),
        "-MD",
        "-MF",
        step.dependencies,
    ] + (["-dlto"] if is_lto and not build.archs else []) + (["--threads=%d" % step.jobs] if step.jobs > 1 else []) + prepared.flags + (
        [] if standard_in(build.copts) else ["-std=c++%d" % min(build.standard, 20)]
    ) + build.copts

def _link(ctx, build, prepared, scratch):
    runtime = build.sdk.linkable.get("cudadevrt_static")
    compiler, env, inputs = build.tools.compiler, {}, []
    if ctx.attr.lto:
        if not compiler.optimizer:
            fail("%s: lto = True needs libnvvm.so, which %s lacks. %s" % (build.label, build.tools.label, build.tools.remedy))

        # nvlink looks for it under this very name, beside the folder in that variable. Not every SDK has it there.
        inputs.append(ctx.actions.declare_file("_objs/%s/nvvm/lib64/libnvvm.so" % ctx.label.name))
        ctx.actions.symlink(output = inputs[0], target_file = compiler.optimizer[0])
        env = {"NVVMIR_LIBRARY_DIR": inputs[0].dirname}
    return struct(
        command = _common(build, scratch) + ["--device-link", "--cudadevrt=none", prepared.flags[0]],
        env = env,
        flags = ["-dlto"] if ctx.attr.lto else [],
        inputs = inputs + [file for path, file in build.sdk.files.items() if path.startswith(("include/", "targets/")) and path.partition("include/")[2].rpartition("/")[0] in ("", "crt") and file.extension == "h"],
        keeps_objects = True,
        runtime = [runtime] if runtime else [],
        section = "__nv_relfatbin",
        shared_symbols = [],
    )

def _for_editors(build):
    root = build.sdk.includes[0].rpartition("/")[0]

    # An editor's clang may be older than the architecture, and parses the host's side in any case.
    return ["-xcuda", "--cuda-host-only", "--cuda-path=" + root, "--no-cuda-version-check", "-nocudalib", "-Wno-unknown-cuda-version"]

def _wheel_folders(sdk):
    major = major_of(sdk.libraries[LINKED[_FACTS.runtime][0]])
    apart = ["cudnn", "cusparselt", "nccl", "nvshmem"]
    together = ["cu%d" % major] if major and major >= 13 else "cuda_runtime cuda_nvrtc cuda_cupti cublas cufft curand cusolver cusparse nvjitlink nvjpeg npp".split(" ")
    return ["nvidia/%s/lib" % each for each in together + apart]

NVCC = struct(
    name = "CUDA",
    facts = _FACTS,
    headers = _HEADERS,
    example_arch = "sm_90",
    has_default_arch = True,
    is_arch = _is_arch,
    find = _find,
    problem = _problem,
    prepare = _prepare,
    compile = _compile,
    link = _link,
    formats = ("fatbin", "cubin", "ptx"),
    needs_plain_paths = True,
    for_editors = _for_editors,
    wheel_folders = _wheel_folders,
)
