"""Collects how an editor's clang should read each source of some targets."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":configure.bzl", "CompiledInfo")
load(":headers.bzl", "FORWARDERS")
load(":host.bzl", "cc_tools", "describe_host", "for_another_clang", "standard_in")
load(":host_code.bzl", "CXX_ENDINGS", "C_ENDINGS")
load(":words.bzl", "split_words")

visibility("//...")

_CommandsInfo = provider(
    doc = "What an editor needs for a target and its dependencies.",
    fields = {
        "entries": "depset of JSON text, each a source and its arguments.",
        "files": "depset of the files that those read.",
    },
)

_FOLLOWED = ["binary", "data", "deps", "implementation_deps"]

# clang's own CUDA header includes these, and an SDK may lack them.
_STAND_INS = ["curand_mtgp32_kernel.h", "texture_fetch_functions.h"]

def _entry(file, host, flags, language = []):
    is_c = "." + file.extension in C_ENDINGS and not language
    standards = [flag for flag in flags if flag.startswith("-std=")][-1:]
    kept = [flag for flag in for_another_clang(host, flags) if not flag.endswith(FORWARDERS)]
    driver = ["clang" if is_c else "clang++", "--target=" + host.triple, "-Qunused-arguments"]
    return json.encode([file.path, driver + kept + standards + language + ["-c", file.path]])

def _of_gpu_target(ctx, info):
    build = info.build
    standard = [] if standard_in(build.copts) else ["-std=c++%d" % min(build.standard, 20)]
    flags = build.host.flags + build.host_copts + build.copts + standard
    language = build.sdk.vendor.for_editors(build.sdk) + ["-idirafter", "%stand_ins%"]
    listed = getattr(ctx.rule.files, "hdrs", []) + getattr(ctx.rule.files, "srcs", [])
    headers = [file for file in listed if file.extension == "cuh"]
    entries = [_entry(file, build.host, flags, language) for file in info.device_sources + headers]
    entries += [_entry(file, build.host, own) for file, own in info.host_sources.items()]

    # clang takes a folder for a toolkit only if it has `bin`.
    tools = [file for path, file in build.sdk.files.items() if path == "bin/nvcc"]
    return entries, [build.context.headers, depset(info.device_sources + info.host_sources.keys() + tools)]

def _of_cc_target(ctx, target):
    attributes = ctx.rule.attr
    sources = [file for file in ctx.rule.files.srcs if "." + file.extension in C_ENDINGS + CXX_ENDINGS]
    infos = [target[CcInfo]] + [each[CcInfo] for each in getattr(attributes, "implementation_deps", [])]
    context = cc_common.merge_cc_infos(cc_infos = infos).compilation_context
    host = describe_host(ctx, cc_tools(ctx), context)

    def own(*names):
        return [word for name in names for each in getattr(attributes, name, []) for word in split_words(each, name)]

    flags = own("copts") + ["-D" + each for each in own("local_defines")]
    of_c, of_cxx = host.c.flags + flags + own("conlyopts"), host.flags + flags + own("cxxopts")
    entries = [_entry(file, host, of_c if file.extension == "c" else of_cxx) for file in sources]
    return entries, [context.headers, depset(sources)]

def _of_dependencies(attributes):
    found = []
    for name in _FOLLOWED:
        value = getattr(attributes, name, [])
        values = value if type(value) == "list" else [value]
        found += [each[_CommandsInfo] for each in values if type(each) == "Target" and _CommandsInfo in each]
    return found

def _commands(target, ctx):
    entries, files = [], []
    if CompiledInfo in target:
        entries, files = _of_gpu_target(ctx, target[CompiledInfo])
    elif ctx.rule.kind in ("cc_binary", "cc_library", "cc_test") and CcInfo in target and not target.label.repo_name:
        entries, files = _of_cc_target(ctx, target)
    infos = _of_dependencies(ctx.rule.attr)
    return [_CommandsInfo(
        entries = depset(entries, transitive = [each.entries for each in infos]),
        files = depset(transitive = files + [each.files for each in infos]),
    )]

_commands_aspect = aspect(
    implementation = _commands,
    attr_aspects = _FOLLOWED,
    attrs = {
        "_aarch64": attr.label(default = "@platforms//cpu:aarch64"),
        "_cc_toolchain": attr.label(default = "@rules_cc//cc:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)

def _writer(ctx):
    infos = [each[_CommandsInfo] for each in ctx.attr.targets if _CommandsInfo in each]
    stand_ins = [ctx.actions.declare_file("%s.include/%s" % (ctx.label.name, name)) for name in _STAND_INS]
    for file in stand_ins:
        ctx.actions.write(file, "")
    texts = depset(transitive = [each.entries for each in infos]).to_list()
    entries = "[%s]" % ",".join(texts).replace("%stand_ins%", stand_ins[0].dirname)
    draft, main = ctx.actions.declare_file(ctx.label.name + ".draft"), ctx.actions.declare_file(ctx.label.name)
    ctx.actions.expand_template(template = ctx.file._template, output = draft, substitutions = {"%entries%": entries})

    # As inputs of an action on this machine, generated headers are there for the editor.
    read = depset(transitive = [each.files for each in infos]).to_list()
    generated = [file for file in read if not file.is_source]
    ctx.actions.run(
        executable = "cp",
        arguments = [draft.path, main.path],
        inputs = [draft] + stand_ins + generated,
        outputs = [main],
        execution_requirements = {"no-cache": "1", "no-remote": "1"},
        mnemonic = "GpuCompileCommands",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([main]))]

commands_writer = rule(
    implementation = _writer,
    attrs = {
        "targets": attr.label_list(aspects = [_commands_aspect]),
        "_template": attr.label(default = ":commands.py.tpl", allow_single_file = True),
    },
)
