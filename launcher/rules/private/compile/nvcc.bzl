"""How nvcc is found, checked and called. hip_clang.bzl has the same functions."""

load("//launcher/rules/private:vendors.bzl", "COMPILERS", "LINKED")
load(":host.bzl", "standard_in", "write_flags")
load(":versions.bzl", "dotted", "major_of", "release_of")

visibility("//...")

_FACTS = struct(**COMPILERS["CUDA"])
_PROGRAMS = ("nvcc", "cicc", "cudafe++", "fatbinary", "ptxas")
_HEADERS = ("cuda_runtime.h", "crt/host_config.h")

# nvcc hands its arguments to a shell, some of them with no quotes, and splits others at commas.
_PLAIN = "_./+~@=-"
_NEVER_IN_QUOTES = "\"$`\\,"

def _find(files):
    by_name = {}
    for path in sorted(files, key = len):
        folder, _, name = path.rpartition("/")
        if folder.endswith(("bin", "bin/crt", "libdevice")):
            by_name.setdefault("libdevice" if name.startswith("libdevice") else name, files[path])
    wanted = _PROGRAMS + ("libdevice",)
    found = {name: by_name[name] for name in wanted + ("nvlink", "nvcc.profile", "link.stub") if name in by_name}
    return struct(
        missing = [name for name in wanted if name not in found],
        by_name = by_name,
        files = depset([found[name] for name in wanted if name in found]),
        link_files = depset([file for name, file in found.items() if name not in ("cicc", "cudafe++", "libdevice")]),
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

def _common(build, scratch):
    odd = [each for each in scratch.elems() if not each.isalnum() and each not in _PLAIN]
    if odd:
        fail("%s: nvcc can't take a path with %r in it. Rename the target or its package." % (build.label, odd[0]))
    return [
        build.tools.compiler.by_name["nvcc"].path,
        "--compiler-bindir=" + build.host.compiler,
        # Otherwise the names of temporary files get into the output.
        "--keep",
        "--keep-dir=" + scratch,
    ] + ["--generate-code=arch=compute_%s,code=%s" % (arch.partition("_")[2], arch) for arch in build.archs]

def _prepare(ctx, build):
    """The host compiler reads its flags from a file, since nvcc would not pass them on as they are."""
    flags = build.host.flags + build.host_copts

    # The last step compiles preprocessed text, which has these headers in it already.
    forced = [flag for previous, flag in zip([""] + flags, flags) if previous == "-include"]
    passed = [flag for previous, flag in zip([""] + flags, flags) if "-include" not in (previous, flag) and not standard_in([flag])]
    file = write_flags(ctx, passed)
    return struct(
        inputs = [file],
        flags = ["--compiler-options=@" + file.path] + ["--pre-include=" + each for each in forced],
        env = {"CICC_PATH": build.tools.compiler.by_name["cicc"].dirname},
    )

def _compile(build, prepared, source, scratch, identity, product):
    odd = [each for each in _NEVER_IN_QUOTES.elems() if each in source.path]
    if odd:
        fail("%s: nvcc can't take a path with %r in it. Rename %s." % (build.label, odd[0], source.short_path))
    return _common(build, scratch) + [
        # The profile would tie nvcc to one layout, and to the headers of the executor's platform.
        "--dont-use-profile",
        "--libdevice-directory=" + build.tools.compiler.by_name["libdevice"].dirname,
        # These would hash the source's absolute path.
        "-Xcudafe=--orig_src_path_name=" + identity,
        "-Xcicc=--orig_src_path_name=" + identity,
        "--x=cu",
        {"fatbin": "--fatbin", "object": "--compile", "relocatable": "--device-c"}[product],
    ] + prepared.flags + ([] if standard_in(build.copts) else ["-std=c++%d" % min(build.standard, 20)]) + build.copts

def _link(_ctx, build, prepared, objects, scratch):
    runtime = [file for path, file in build.sdk.files.items() if path.endswith("/libcudadevrt.a")][:1]
    flags = ["--library-path=" + runtime[0].dirname] if runtime else ["--cudadevrt=none"]
    return struct(
        command = _common(build, scratch) + ["--device-link", prepared.flags[0]] + flags + [each.path for each in objects],
        inputs = runtime,
        keeps_objects = True,
        libraries = runtime,
        shared_symbols = [],
    )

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
)
