"""The rules beneath `gpu_cc_library` and `gpu_py_extension`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:defs.bzl", "PyInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:vendors.bzl", "LINKED")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load(":configure.bzl", "ATTRIBUTES", "CompiledInfo", "DEVICE_ENDINGS", "HEADER_ENDINGS", "configure")
load(":device.bzl", "compile_device_code")
load(":device_link.bzl", "DEVICE_LINK_ATTRIBUTES", "link_device_code")
load(":flags.bzl", "options")
load(":headers.bzl", "headers_of")
load(":host.bzl", "cc_tools")
load(":host_code.bzl", "CXX_ENDINGS", "C_ENDINGS", "compile_host_code")
load(":linking.bzl", "SYSTEM_LIBRARIES", "as_needed", "as_one_input", "link_archives", "link_libraries", "linked_with")
load(":one_runtime.bzl", "device_code_of", "require_one_runtime", "runtimes_in")
load(":overridden.bzl", "refuse_hosts_libraries", "refuse_overridden")
load(":target_sdk.bzl", "toolkits_of")
load(":wheels.bzl", "find_installed_wheels", "use_wheels")

visibility("//...")

def _sources(ctx, endings):
    return [file for file in ctx.files.srcs if "." + file.extension in endings]

def _check_attributes(ctx, label):
    for file in [each for each in ctx.files.srcs + ctx.files.device_srcs if each.is_directory]:
        remedy = "Have its rule declare each file, or put a folder of headers in `hdrs`."
        message = "%s: %s is a tree artifact, and each source needs an action of its own. %s"
        fail(message % (label, file.short_path, remedy))
    refuse_overridden(label, "`device_linkopts`", options(ctx, "device_linkopts"), True)
    refuse_hosts_libraries(label, options(ctx, "linkopts"))
    if ctx.attr.device_linkopts and not (ctx.attr.rdc or ctx.attr.lto):
        fail("%s: it has `device_linkopts`, and no device link. Set rdc = True." % label)

def _require_agreement(ctx, build, deps):
    compiled = [each[CompiledInfo] for each in deps if CompiledInfo in each]
    for other in [each for each in compiled if each.build.sdk.vendor == build.sdk.vendor]:
        if ctx.attr.runtime == "static" and other.runtime != "static":
            remedy = "Set runtime = \"static\" there too."
            message = "%s: %s links the shared runtime, which the program would then need. %s"
            fail(message % (build.label, other.build.label, remedy))
        if build.is_rdc and other.is_rdc and build.archs and sorted(other.build.archs) != sorted(build.archs):
            theirs = "that of %s, which is for %s" % (other.build.label, other.build.archs)
            message = "%s: its device code is for %s, and can't be linked with %s. Give both the same `archs`."
            fail(message % (build.label, build.archs, theirs))

def _link_sdk_in_wheels(ctx, build):
    """Returns a CcInfo that links whichever of the SDK's libraries the code uses, and ships none."""
    sdk = build.sdk
    stems = depset([stem for name in sdk.vendor.facts.libraries for stem in LINKED[name]]).to_list()
    libraries = [sdk.libraries[stem] for stem in stems if stem in sdk.libraries]
    needs = [file for path, file in sdk.files.items() if path.startswith("lib/")]
    return linked_with(ctx, as_needed(ctx, build.cc, libraries), needs)

def _link_runtime(ctx, build, carried, is_extension):
    """Returns a list of CcInfo as `infos`, and the `links` that have to be among the runfiles."""
    sdk = build.sdk
    runtime = sdk.vendor.facts.runtime
    others = [] if ctx.attr.sdk else [_link_sdk_in_wheels(ctx, build)]
    if ctx.attr.runtime == "static":
        if runtime + "_static" not in sdk.linkable:
            remedy = "HIP has none, so remove `runtime`"
            if sdk.vendor.facts.static_libraries:
                remedy = "Add cuda-cudart-static, or the package that has libcudart_static.a"
            fail("%s: %s has no static runtime. %s." % (build.label, sdk.label, remedy))
        return struct(infos = [link_archives(ctx, [sdk.linkable[runtime + "_static"]])] + others, links = [])

    # An extension has the launcher, or finds the wheels that are installed beside it.
    libraries = [] if is_extension and others else [sdk.libraries[stem] for stem in LINKED[runtime]]
    shared = link_libraries(ctx, build.cc, libraries, carried.to_list())
    return struct(infos = [shared.info, linked_with(ctx, SYSTEM_LIBRARIES, [])] + others, links = shared.links)

def _archive(ctx, build, outputs):
    """Returns the CcInfo of the target's own static library, and that File."""
    linking, archives = cc_common.create_linking_context_from_compilation_outputs(
        actions = ctx.actions,
        name = ctx.label.name,
        compilation_outputs = cc_common.merge_compilation_outputs(compilation_outputs = outputs),
        user_link_flags = options(ctx, "linkopts"),
        alwayslink = ctx.attr.alwayslink,
        disallow_dynamic_library = True,
        **build.cc
    )
    library = archives.library_to_link
    if library:
        return CcInfo(linking_context = linking), [library.static_library or library.pic_static_library]

    # cc_shared_library takes only a target that has one.
    empty = ctx.actions.declare_file("_objs/%s/libempty.a" % ctx.label.name)
    ctx.actions.write(empty, "!<arch>\n")
    library = cc_common.create_library_to_link(actions = ctx.actions, pic_static_library = empty, **build.cc)
    return linked_with(ctx, options(ctx, "linkopts"), [], [library]), []

def _device_code(ctx, build, sources, is_linked):
    """Returns what `compile_device_code` does, its CcCompilationOutputs as `outputs`, and the CcInfos of its `link`."""
    if not build.archs:
        return struct(dependency_files = [], device_code = [], link = [], outputs = [], unarchived = [])
    compiled = compile_device_code(ctx, build, sources)
    found = {"dependency_files": compiled.dependency_files, "device_code": compiled.device_code}
    if is_linked:
        part = link_device_code(ctx, build, compiled.objects, options(ctx, "device_linkopts"))
        link = linked_with(ctx, part.flags, part.inputs)
        return struct(link = [link], outputs = [], unarchived = compiled.objects, **found)
    files = depset(compiled.objects)
    objects = cc_common.create_compilation_outputs(objects = files, pic_objects = files)
    return struct(link = [], outputs = [objects], unarchived = [], **found)

def _runtimes(own, deps):
    """A gpu_cc_library passes up what it found. Reading its inputs again would be quadratic on a chain."""
    found = runtimes_in([own] + [each[CcInfo] for each in deps if CompiledInfo not in each])
    for each in deps:
        if CompiledInfo in each:
            found = each[CompiledInfo].runtimes | found
    return found

def _library(ctx, label, is_extension = False):
    _check_attributes(ctx, label)
    toolkits = toolkits_of(ctx, label)
    wheels = use_wheels(ctx, label, cc_tools(ctx), is_extension)
    cc_deps = [each for each in ctx.attr.deps if CcInfo in each and PyInfo not in each]
    deps = cc_deps + ctx.attr.implementation_deps
    public = [each[CcInfo] for each in cc_deps] + [wheels.headers]
    if is_extension:
        public.append(ctx.attr.python_headers[CcInfo])
    private = [each[CcInfo] for each in ctx.attr.implementation_deps]
    device_sources = depset(_sources(ctx, DEVICE_ENDINGS) + ctx.files.device_srcs).to_list()

    # With no device code of its own, it still has that of static libraries linked.
    has_rdc_deps = any([CompiledInfo in each and each[CompiledInfo].is_rdc for each in deps])
    is_linked = (ctx.attr.rdc or ctx.attr.lto) and bool(device_sources or not has_rdc_deps)
    headers = _sources(ctx, HEADER_ENDINGS) + ctx.files.textual_hdrs
    build = configure(ctx, label, toolkits, public + private, headers, bool(device_sources) or is_linked)
    _require_agreement(ctx, build, deps)

    host = compile_host_code(ctx, build, [file for file in ctx.files.srcs if file not in device_sources])
    device = _device_code(ctx, build, device_sources, is_linked)
    archive, archive_files = _archive(ctx, build, host.outputs + device.outputs)

    runtime = [] if ctx.attr.runtime == "static" else toolkits.runtime
    carried = depset(transitive = [each.scanned for each in runtime])
    of_runtime = _link_runtime(ctx, build, carried, is_extension)
    linked = [archive] + device.link + [wheels.libraries] + of_runtime.infos
    if is_extension:
        linked.append(find_installed_wheels(ctx, build.sdk, linked + public + private))
    own = CcInfo(compilation_context = build.own_context, linking_context = as_one_input(ctx, linked).linking_context)
    exported = public + [headers_of(build.sdk)] + [CcInfo(linking_context = each.linking_context) for each in private]
    info = cc_common.merge_cc_infos(direct_cc_infos = [own], cc_infos = exported)
    runtimes = _runtimes(own, deps)
    require_one_runtime(label, runtimes)

    runfiles = ctx.runfiles(ctx.files.data + wheels.links + of_runtime.links, transitive_files = carried)
    with_runfiles = deps + wheels.targets + ctx.attr.data
    runfiles = runfiles.merge_all([each[DefaultInfo].default_runfiles for each in with_runfiles])
    return [
        DefaultInfo(files = depset(archive_files + device.unarchived), runfiles = runfiles),
        info,
        CompiledInfo(
            build = build,
            device_sources = device_sources if build.archs else [],
            host_sources = host.flags,
            is_rdc = bool(device.link),
            runtime = ctx.attr.runtime,
            runtimes = runtimes,
        ),
        OutputGroupInfo(
            _dependency_files = device.dependency_files,
            device_code = depset(device.device_code, transitive = [device_code_of(deps)]),
        ),
        collect(ctx, deps + wheels.targets, ctx.attr.data, runtime),
    ]

def _cc_library(ctx):
    return _library(ctx, title(ctx.label).removesuffix(PROGRAMS_OBJECTS))

def _extension_objects(ctx):
    return _library(ctx, title(ctx.label).removesuffix(OBJECTS), is_extension = True)

OBJECTS = "_objects"
PROGRAMS_OBJECTS = "_unwrapped_objects"

LIBRARY_ATTRIBUTES = ATTRIBUTES | DEVICE_LINK_ATTRIBUTES | {
    "alwayslink": attr.bool(doc = "As for `cc_library`."),
    "data": attr.label_list(doc = "As for `cc_library`.", allow_files = True, aspects = [packages_aspect]),
    "deps": attr.label_list(doc = "As for `cc_library`.", providers = [CcInfo], aspects = [packages_aspect]),
    "device_linkopts": attr.string_list(doc = "Flags for the device link. Those of all targets in a program apply."),
    "device_srcs": attr.label_list(doc = "Files to compile as device code, whatever their ending.", allow_files = True),
    "implementation_deps": attr.label_list(
        doc = "As for `cc_library`.",
        providers = [CcInfo],
        aspects = [packages_aspect],
    ),
    "include_prefix": attr.string(doc = "As for `cc_library`."),
    "linkopts": attr.string_list(doc = "As for `cc_library`."),
    "lto": attr.bool(doc = "Optimizes device code across files, as it is linked. It implies `rdc`."),
    "rdc": attr.bool(
        doc = "[Links device code](kernels.md#calling-device-code-in-another-file) across files and targets.",
    ),
    "runtime": attr.string(
        doc = "`static` links CUDA's runtime statically. Its `gpu_cc_library` dependencies need the same.",
        default = "shared",
        values = ["shared", "static"],
    ),
    "srcs": attr.label_list(
        doc = """`.cu` and `.hip` are device code, for either vendor. `.cc`, `.cpp`, `.cxx` and `.c` are the host's.
Headers here are private.""",
        allow_files = DEVICE_ENDINGS + C_ENDINGS + CXX_ENDINGS + HEADER_ENDINGS,
    ),
    "strip_include_prefix": attr.string(doc = "As for `cc_library`."),
    "textual_hdrs": attr.label_list(doc = "As for `cc_library`.", allow_files = True),
}

gpu_cc_library = rule(
    implementation = _cc_library,
    attrs = LIBRARY_ATTRIBUTES,
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = use_cc_toolchain(),
)

extension_objects = rule(
    implementation = _extension_objects,
    attrs = LIBRARY_ATTRIBUTES | {
        "deps": attr.label_list(providers = [[CcInfo], [PyInfo]], aspects = [packages_aspect]),
        "module_defines": attr.string_list(),
        "python_headers": attr.label(providers = [CcInfo], mandatory = True),
    },
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = use_cc_toolchain(),
)
