"""How nvcc is found, checked and called. compilers.bzl explains the functions."""

load(":device.bzl", "require_plain_path")
load(":flags.bzl", "with_previous")
load(":host.bzl", "standard_in", "write_flags")
load(":vendor.bzl", "CUDA", "runtime_stem")
load(":versions.bzl", "dotted", "major_of", "release_of")

visibility("//...")

_FACTS = CUDA.facts
_PROGRAMS = ("nvcc", "cicc", "cudafe++", "fatbinary", "ptxas")

# nvcc hands its arguments to a shell, and splits some at commas.
_NEVER_IN_QUOTES = "\"$`\\,"

# nvcc writes the host's code anew, with casts and line markers of its own, and adds code that these warn of.
_NOT_FOR_GENERATED_CODE = [
    "-Wno-pedantic",
    "-Wno-old-style-cast",
    "-Wno-cast-qual",
    "-Wno-missing-declarations",
    "-Wno-redundant-decls",
    "-Wno-unused-macros",
    "-Wno-zero-as-null-pointer-constant",
]
_OF_GCC = ["-Wno-useless-cast"]
_OF_CLANG = [
    "-Wno-unknown-warning-option",
    "-Wno-gnu-line-marker",
    "-Wno-missing-prototypes",
    "-Wno-reserved-identifier",
]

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
    newest = ([], "")
    for name, version in versions.items():
        if any([word in words for word in name.replace("_", "-").split("-")]):
            newest = max(newest, (release_of(version), name))
    return newest

def _is_within(release, added, removed = None):
    return added <= release and (removed == None or release < removed)

def release_problem(build):
    """Checks the versions of the SDK's programs.

    Args:
      build: What `configure` returned.

    Returns:
      What is wrong with them for its architectures, or None.
    """
    release, name = _newest(build.tools.versions, ["nvcc"])
    if not release:
        return None
    for word in _FACTS.same_version:
        other, other_name = _newest(build.tools.versions, [word])
        if other and other != release:
            return "%s has %s %s and %s %s, which work only at one version. Pin %s to %s." % (
                build.tools.label,
                name,
                dotted(release),
                other_name,
                dotted(other),
                other_name,
                build.tools.versions[name],
            )
    runtime = major_of(build.sdk.libraries[runtime_stem(CUDA)])
    if runtime and runtime != release[0]:
        message = "%s has nvcc %s and the runtime of CUDA %d. Pin both from one release."
        return message % (build.sdk.label, dotted(release), runtime)
    known = [number for number, span in _FACTS.architectures.items() if _is_within(release, *span)]
    for arch in build.archs if release <= _FACTS.known_until else []:
        if arch.partition("_")[2].rstrip("af") not in known:
            message = "nvcc %s can't compile for %s. It has sm_%s. Change `archs`, or pin another release."
            return message % (dotted(release), arch, ", sm_".join(known))
    return None

def _gcc_problem(build):
    release, _ = _newest(build.tools.versions, ["nvcc"])
    newest = max([9] + [int(gcc) for gcc, since in _FACTS.gcc.items() if since <= release])
    is_allowed = any([flag.endswith("-allow-unsupported-compiler") for flag in build.copts])
    if not release or release > _FACTS.known_until or build.host.gcc <= newest or is_allowed:
        return None
    remedy = "Use an older one, as with --repo_env=CC=gcc-%d, pin a newer nvcc," % newest
    remedy += " or add -allow-unsupported-compiler to copts."
    message = "nvcc %s takes GCC up to %d, and the C++ toolchain's is %d. %s"
    return message % (dotted(release), newest, build.host.gcc, remedy)

def _code_flag(arch, kind):
    own_kind, _, number = arch.partition("_")
    return "--generate-code=arch=compute_%s,code=%s_%s" % (number, kind or own_kind, number)

def _common(build, scratch, kind = None):
    codes = depset([_code_flag(arch, kind) for arch in build.archs])
    return [
        build.programs.by_name["nvcc"].path,
        "--compiler-bindir=" + build.host.compiler,
        # Otherwise the names of temporary files get into the output.
        "--keep",
        "--keep-dir=" + scratch,
        # The profile would tie nvcc to one layout, and to the headers of the executor's platform.
        "--dont-use-profile",
        "--libdevice-directory=" + build.programs.by_name["libdevice"].dirname,
    ] + codes.to_list()

def _host_flags(ctx, build, name):
    """Writes them to a file, since nvcc would not pass them on as they are."""
    flags = build.host.flags + build.host_copts

    # The last step compiles preprocessed text, which has the headers of -include in it already.
    passed = [flag for previous, flag in with_previous(flags) if "-include" not in (previous, flag)]
    passed = [flag for flag in passed if not standard_in([flag])]

    # Link-time optimization would merge files, each of which defines its device code under one name.
    passed = [flag for flag in passed if not flag.startswith(("-pedantic", "-fwhole-program-vtables"))] + ["-fno-lto"]
    return write_flags(ctx, name, passed + _NOT_FOR_GENERATED_CODE + (_OF_CLANG if build.host.is_clang else _OF_GCC))

def _prepare(ctx, build):
    file = _host_flags(ctx, build, "host")
    forced = [flag for previous, flag in with_previous(build.host.flags + build.host_copts) if previous == "-include"]
    return struct(
        inputs = [file],
        flags = ["--compiler-options=@" + file.path] + ["--pre-include=" + each for each in forced],
        env = {"CICC_PATH": build.programs.by_name["cicc"].dirname},
        passes = len({arch.partition("_")[2]: None for arch in build.archs}),
    )

_PRODUCTS = {"device_code": ["--fatbin", "-Xptxas=-v"], "object": ["--compile"]}

def _compile(build, prepared, step):
    odd = [each for each in _NEVER_IN_QUOTES.elems() if each in step.source.path]
    if odd:
        fail("%s: nvcc can't take a path with %r in it. Rename %s." % (build.label, odd[0], step.source.short_path))
    require_plain_path(build.label, "nvcc", step.dependencies)
    is_lto = build.is_lto and step.product == "object"
    kind = "lto" if is_lto else {"cubin": "sm", "ptx": "compute"}.get(step.product)
    return _common(build, step.scratch, kind) + [
        # These would hash the source's absolute path.
        "-Xcudafe=--orig_src_path_name=" + step.identity,
        "-Xcicc=--orig_src_path_name=" + step.identity,
        "--x=cu",
        "-MD",
        "-MF",
        step.dependencies,
    ] + (
        _PRODUCTS.get(step.product, ["--" + step.product]) +
        (["--relocatable-device-code=true"] if build.is_rdc else []) +
        (["--threads=%d" % step.jobs] if step.jobs > 1 else []) +
        prepared.flags +
        ([] if standard_in(build.copts) else ["-std=c++%d" % min(build.standard, 20)]) +
        build.copts +
        [step.source.path, "-o", step.output]
    )

def _is_outer_header(path):
    """The device link compiles a stub, which includes some of these."""
    folder = path.partition("include/")[2].rpartition("/")[0]
    return path.startswith(("include/", "targets/")) and folder in ("", "crt") and path.endswith(".h")

def _link(ctx, build, scratch):
    host_flags = _host_flags(ctx, build, "device_link")
    runtime = build.sdk.linkable.get("cudadevrt_static")
    env, inputs = {}, [host_flags]
    if build.is_lto:
        if not build.programs.optimizer:
            message = "%s: lto = True needs libnvvm.so, which %s lacks. %s"
            fail(message % (build.label, build.tools.label, build.tools.remedy))

        # nvlink looks for it under this very name, beside the folder in that variable. Not every SDK has it there.
        inputs.append(ctx.actions.declare_file("_objs/%s/nvvm/lib64/libnvvm.so" % ctx.label.name))
        ctx.actions.symlink(output = inputs[-1], target_file = build.programs.optimizer[0])
        env = {"NVVMIR_LIBRARY_DIR": inputs[-1].dirname}

    # It compiles a few lines of C for the host, which any compiler can.
    own = ["--device-link", "--cudadevrt=none", "-allow-unsupported-compiler", "--compiler-options=@" + host_flags.path]
    return struct(
        command = _common(build, scratch) + own,
        env = env,
        flags = ["-dlto"] if build.is_lto else [],
        inputs = inputs + [file for path, file in build.sdk.files.items() if _is_outer_header(path)],
        keeps_objects = True,
        runtime = [runtime] if runtime else [],
        section = "__nv_relfatbin",
        shared_symbols = [],
    )

NVCC = struct(
    name = "nvcc",
    find = _find,
    problem = lambda build: release_problem(build) or _gcc_problem(build),
    prepare = _prepare,
    compile = _compile,
    link = _link,
)
