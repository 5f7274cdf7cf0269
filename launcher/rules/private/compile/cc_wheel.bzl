"""The rule beneath `gpu_cc_wheel`."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:defs.bzl", "PyInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:names.bzl", "is_shared_library")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:bytecode.bzl", "PACKAGE_ATTRIBUTES")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load(":configure.bzl", "LEAST_STANDARD")
load(":host.bzl", "cc_tools", "standard_in")
load(":host_code.bzl", "CXX_ENDINGS", "C_ENDINGS")
load(
    ":wheels.bzl",
    "files_of",
    "headers_under",
    "include_folders",
    "link_from_anywhere",
    "own_wheels",
    "usual_includes",
    "usual_libraries",
)
load(":words.bzl", "split_words")

visibility("//...")

_MOST_NAMED = 8

def _such_as(choices):
    return ", such as " + ", ".join(choices[:_MOST_NAMED]) if choices else ""

def _checked(ctx, attribute, given, is_there, choices):
    found = [paths.normalize(each.strip()).rpartition("site-packages/")[2] for each in given]
    for path in [each for each in found if not is_there(each)]:
        remedy = "Give a path under its site-packages" + _such_as(choices)
        message = "%s: `%s` has %r, and %s has no such thing. %s."
        fail(message % (title(ctx.label), attribute, path, title(ctx.attr.wheel.label), remedy))
    return found

def _paths(ctx, files):
    """Returns the `includes`, `sources` and `libraries`."""
    sources = {path: None for path, file in files.items() if "." + file.extension in C_ENDINGS + CXX_ENDINGS}
    libraries = {path: None for path in files if is_shared_library(path) or path.endswith(".a")}

    def is_folder(folder):
        return any([path.startswith(folder + "/") for path in files])

    includes = _checked(ctx, "includes", ctx.attr.includes, is_folder, include_folders(files))
    given = _checked(ctx, "libraries", ctx.attr.libraries, lambda path: path in libraries, libraries.keys())
    found = struct(
        includes = includes or usual_includes(files),
        libraries = given or ([] if includes else usual_libraries(files)),
        sources = _checked(ctx, "srcs", ctx.attr.sources, lambda path: path in sources, sources.keys()),
    )
    if not (found.includes or found.libraries or found.sources):
        remedy = "Give `includes`" + _such_as(include_folders(files))
        fail("%s: %s has no headers in a usual folder. %s." % (title(ctx.label), title(ctx.attr.wheel.label), remedy))
    return found

def _compile(ctx, cc, files, sources, infos):
    """Returns the CcInfo of a static library. A source may include the files beside it."""
    folders = tuple([paths.dirname(path) + "/" for path in sources])
    copts = [word for each in ctx.attr.copts for word in split_words(each, "copts")]
    is_c = all(["." + files[path].extension in C_ENDINGS for path in sources])
    is_new_enough = is_c or standard_in(ctx.fragments.cpp.cxxopts) >= LEAST_STANDARD
    beside_sources = [file for path, file in files.items() if path.startswith(folders)]
    own_context = cc_common.create_compilation_context(headers = depset(beside_sources))
    _, objects = cc_common.compile(
        actions = ctx.actions,
        name = ctx.label.name,
        srcs = [files[path] for path in sources],
        compilation_contexts = [info.compilation_context for info in infos] + [own_context],
        user_compile_flags = ([] if is_new_enough else ["-std=c++%d" % LEAST_STANDARD]) + copts,
        **cc
    )
    linking, _ = cc_common.create_linking_context_from_compilation_outputs(
        actions = ctx.actions,
        name = ctx.label.name,
        compilation_outputs = objects,
        disallow_dynamic_library = True,
        **cc
    )
    return CcInfo(linking_context = linking)

def _cc_wheel(ctx):
    wheels = own_wheels(ctx.attr.wheel)
    if not wheels:
        message = "%s: %s is no wheel whose files Bazel lists. Give it one of pip.parse's, such as @pip//torch."
        fail(message % (title(ctx.label), title(ctx.attr.wheel.label)))
    cc, files = cc_tools(ctx), files_of(wheels)
    found = _paths(ctx, files)
    defines = CcInfo(compilation_context = cc_common.create_compilation_context(defines = depset(ctx.attr.defines)))
    own, deps = [headers_under(wheels, files, found.includes), defines], [each[CcInfo] for each in ctx.attr.deps]
    if found.sources:
        own.append(_compile(ctx, cc, files, found.sources, own + deps))
    linked = link_from_anywhere(ctx, cc, files, found.libraries)
    carried = ctx.attr.deps + ([ctx.attr.wheel] if linked.links else [])
    runfiles = ctx.runfiles(linked.links).merge_all([each[DefaultInfo].default_runfiles for each in carried])
    return [
        DefaultInfo(runfiles = runfiles),
        cc_common.merge_cc_infos(direct_cc_infos = own + ([linked.info] if found.libraries else []), cc_infos = deps),
        collect(ctx, carried, []),
    ]

cc_wheel = rule(
    implementation = _cc_wheel,
    attrs = PACKAGE_ATTRIBUTES | {
        "copts": attr.string_list(),
        "defines": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo], aspects = [packages_aspect]),
        "includes": attr.string_list(),
        "libraries": attr.string_list(),
        # Other projects' aspects take any `srcs` for labels.
        "sources": attr.string_list(),
        "wheel": attr.label(providers = [PyInfo], aspects = [packages_aspect], mandatory = True),
        "_cc_toolchain": attr.label(default = "@rules_cc//cc:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = use_cc_toolchain(),
)
