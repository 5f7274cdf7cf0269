"""The rules beneath `gpu_cc_library` and `gpu_py_extension`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:defs.bzl", "PyInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:vendors.bzl", "LINKED")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect", "packages_of_sdk")
load("//launcher/rules/private/packages:bytecode.bzl", "PACKAGE_ATTRIBUTES")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load("//launcher/rules/private/packages:providers.bzl", "LockedInfo")
load(":configure.bzl", "ATTRIBUTES", "CompiledInfo", "DEVICE_ENDINGS", "HEADER_ENDINGS", "configure", "is_rdc", "options", "toolkits")
load(":device.bzl", "compile_device_code")
load(":device_link.bzl", "DEVICE_LINK_ATTRIBUTES", "link_device_code")
load(":host_code.bzl", "CXX_ENDINGS", "C_ENDINGS", "compile_host_code")
load(":linking.bzl", "SYSTEM_LIBRARIES", "as_one_input", "link_archives", "link_libraries", "linked_with")
load(":overridden.bzl", "refuse_overridden")
load(":toolkit.bzl", "ToolkitInfo")
load(":torch.bzl", "TORCH")
load(":wheels.bzl", "describe_wheels", "find_installed_wheels", "link_sdk_in_wheels", "sdk_in_wheels", "use_wheels")

visibility("//...")

def _sources(ctx, endings):
    return [file for file in ctx.files.srcs if "." + file.extension in endings]

def _runtime_packages(ctx):
    """Of a locked SDK a program carries the runtime's group. Any other has no groups."""
    sdk = ctx.attr.sdk
    vendor = sdk[ToolkitInfo].vendor
    groups = sdk[LockedInfo].runtimes if LockedInfo in sdk and vendor else {}
    return packages_of_sdk(ctx, groups.get(vendor.facts.runtime, sdk) if groups else sdk)

def _require_agreement(ctx, build, deps):
    for dep in [each for each in deps if CompiledInfo in each]:
        other = dep[CompiledInfo]
        if ctx.attr.runtime == "static" and other.runtime != "static" and other.build.sdk.vendor == build.sdk.vendor:
            fail("%s: %s links the shared runtime, which the program would then need. Set runtime = \"static\" there too." % (build.label, other.build.label))
        if is_rdc(ctx) and other.is_rdc and other.build.sdk.vendor == build.sdk.vendor and build.archs and sorted(other.build.archs) != sorted(build.archs):
            fail("%s: its device code is for %s, and can't be linked with that of %s, which is for %s. Give both the same `archs`." % (build.label, build.archs, other.build.label, other.build.archs or "nvcc's default"))

def _link_runtime(ctx, build, carried):
    sdk = build.sdk
    if ctx.attr.runtime == "static":
        if sdk.vendor.facts.runtime + "_static" not in sdk.linkable:
            remedy = "Add cuda-cudart-static, or the package that has libcudart_static.a" if sdk.vendor.name == "CUDA" else "HIP has none, so remove `runtime`"
            fail("%s: %s has no static runtime. %s." % (build.label, sdk.label, remedy))
        static = [link_archives(ctx, [sdk.linkable[sdk.vendor.facts.runtime + "_static"]])]
        return static if ctx.attr.sdk else static + [link_sdk_in_wheels(ctx, sdk)]
    shared = link_libraries(ctx, build.cc, [sdk.libraries[stem] for stem in LINKED[sdk.vendor.facts.runtime]], carried.to_list()) if ctx.attr.sdk else link_sdk_in_wheels(ctx, sdk)
    return [shared, linked_with(ctx, SYSTEM_LIBRARIES, [])]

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
    return linked_with(ctx, options(ctx, "linkopts"), [], [cc_common.create_library_to_link(actions = ctx.actions, pic_static_library = empty, **build.cc)]), []

def _library(ctx, label, sdk, tools, runtime, more_deps = [], framework = None):
    for file in [each for each in ctx.files.srcs + ctx.files.device_srcs if each.is_directory]:
        fail("%s: %s is a tree artifact, and each source needs an action of its own. Have its rule declare each file, or put a folder of headers in `hdrs`." % (label, file.short_path))
    refuse_overridden(label, "device_linkopts", options(ctx, "device_linkopts"), True)
    if ctx.attr.device_linkopts and not is_rdc(ctx):
        fail("%s: it has `device_linkopts`, and no device link. Set rdc = True." % label)
    cc_deps = [each for each in ctx.attr.deps if CcInfo in each and PyInfo not in each]
    all_deps = cc_deps + ctx.attr.implementation_deps
    public, private = [each[CcInfo] for each in cc_deps] + more_deps, [each[CcInfo] for each in ctx.attr.implementation_deps]
    device_sources = depset(_sources(ctx, DEVICE_ENDINGS) + ctx.files.device_srcs).to_list()

    # With no device code of its own, it still has that of static libraries linked.
    links_device_code = is_rdc(ctx) and bool(device_sources or not [each for each in all_deps if CompiledInfo in each and each[CompiledInfo].is_rdc])
    build = configure(ctx, label, sdk, tools, public + private, _sources(ctx, HEADER_ENDINGS) + ctx.files.textual_hdrs, bool(device_sources) or links_device_code, framework)
    _require_agreement(ctx, build, all_deps)

    host = compile_host_code(ctx, build, [file for file in ctx.files.srcs if file not in device_sources])
    outputs, linked, files, dependency_files = list(host.outputs), [], [], []
    if device_sources or links_device_code:
        device = compile_device_code(ctx, build, device_sources, "lto" if ctx.attr.lto else "relocatable" if ctx.attr.rdc else "object")
        dependency_files = device.dependency_files
        if links_device_code:
            part = link_device_code(ctx, build, device.prepared, device.objects, options(ctx, "device_linkopts"))
            linked, files = [linked_with(ctx, part.flags, part.inputs)], device.objects
        else:
            outputs.append(cc_common.create_compilation_outputs(objects = depset(device.objects), pic_objects = depset(device.objects)))

    runtime = [] if ctx.attr.runtime == "static" else runtime
    carried = depset(transitive = [each.scanned for each in runtime])
    archive, archive_files = _archive(ctx, build, outputs)
    own = CcInfo(compilation_context = build.infos[0].compilation_context, linking_context = as_one_input(ctx, [archive] + linked + _link_runtime(ctx, build, carried)).linking_context)
    runfiles = ctx.runfiles(ctx.files.data, transitive_files = carried).merge_all([each[DefaultInfo].default_runfiles for each in all_deps + ctx.attr.data])
    return [
        DefaultInfo(files = depset(archive_files + files), runfiles = runfiles),
        cc_common.merge_cc_infos(direct_cc_infos = [own], cc_infos = [build.infos[1]] + public + [CcInfo(linking_context = each.linking_context) for each in private]),
        CompiledInfo(build = build, device_sources = device_sources, host_sources = host.flags, is_rdc = links_device_code, runtime = ctx.attr.runtime),
        OutputGroupInfo(_dependency_files = dependency_files, _validation = host.checks),
        collect(ctx, all_deps, ctx.attr.data, runtime),
    ]

def _cc_library(ctx):
    sdk, tools = toolkits(ctx)
    return _library(ctx, title(ctx.label).removesuffix(PROGRAMS_OBJECTS), sdk, tools, _runtime_packages(ctx))

def _extension_objects(ctx):
    name = ctx.label.name.removesuffix(OBJECTS)
    label = title(ctx.label).removesuffix(OBJECTS)
    if ctx.attr.sdk:
        sdk, tools, runtime = toolkits(ctx) + (_runtime_packages(ctx),)
    else:
        sdk, tools, runtime = sdk_in_wheels(ctx)
    if not sdk:
        fail("%s: it has no `sdk`, and `wheels` has none of NVIDIA's. Give it sdk = \"@cuda\", or add nvidia-cuda-nvcc to `wheels`." % label)

    wheels, framework = describe_wheels(ctx), None
    if TORCH.name in wheels.versions and sdk.vendor:
        problem = TORCH.problem(wheels, sdk)
        framework = fail("%s: %s" % (label, problem)) if problem else TORCH.settings(wheels, sdk, name.rpartition("/")[2])
    installed = [find_installed_wheels(ctx, sdk, wheels)] if sdk.vendor and LINKED[sdk.vendor.facts.runtime][0] in sdk.libraries else []
    return _library(ctx, label, sdk, tools, runtime, installed + use_wheels(ctx, wheels) + [ctx.attr.python_headers[CcInfo]], framework)

OBJECTS = "_objects"
PROGRAMS_OBJECTS = "_unwrapped_objects"

LIBRARY_ATTRIBUTES = ATTRIBUTES | PACKAGE_ATTRIBUTES | DEVICE_LINK_ATTRIBUTES | {
    "alwayslink": attr.bool(doc = "As for `cc_library`."),
    "data": attr.label_list(doc = "As for `cc_library`.", allow_files = True, aspects = [packages_aspect]),
    "deps": attr.label_list(doc = "As for `cc_library`.", providers = [CcInfo], aspects = [packages_aspect]),
    "device_linkopts": attr.string_list(doc = "Flags for the device link. Those of all targets in a program apply."),
    "device_srcs": attr.label_list(doc = "Files to compile as device code, whatever their ending.", allow_files = True),
    "implementation_deps": attr.label_list(doc = "As for `cc_library`.", providers = [CcInfo], aspects = [packages_aspect]),
    "include_prefix": attr.string(doc = "As for `cc_library`."),
    "linkopts": attr.string_list(doc = "As for `cc_library`."),
    "lto": attr.bool(doc = "Optimizes device code across files, as it is linked. It implies `rdc`."),
    "rdc": attr.bool(doc = "[Links device code](kernels.md#calling-device-code-in-another-file) across files and targets."),
    "runtime": attr.string(doc = "`static` links CUDA's runtime statically. Its `gpu_cc_library` dependencies need the same.", default = "shared", values = ["shared", "static"]),
    "srcs": attr.label_list(doc = "`.cu` and `.hip` are device code, for either vendor. `.cc`, `.cpp`, `.cxx` and `.c` are the host's. Headers here are private.", allow_files = DEVICE_ENDINGS + C_ENDINGS + CXX_ENDINGS + HEADER_ENDINGS),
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
        "exec_wheels": attr.label_list(cfg = "exec", aspects = [packages_aspect]),
        "python_headers": attr.label(providers = [CcInfo], mandatory = True),
        "wheels": attr.label_list(providers = [PyInfo], aspects = [packages_aspect]),
    },
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = use_cc_toolchain(),
)
