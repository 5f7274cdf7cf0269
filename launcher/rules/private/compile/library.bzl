"""The rules beneath `gpu_cc_library` and `gpu_py_extension`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_python//python:defs.bzl", "PyInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:vendors.bzl", "LINKED")
load("//launcher/rules/private/packages:aspect.bzl", "collect", "packages_aspect", "packages_of_sdk")
load("//launcher/rules/private/packages:bytecode.bzl", "PACKAGE_ATTRIBUTES")
load("//launcher/rules/private/packages:providers.bzl", "LockedInfo")
load(":configure.bzl", "ATTRIBUTES", "DEVICE_ENDINGS", "HEADER_ENDINGS", "configure", "options", "toolkits")
load(":device.bzl", "compile_device_code")
load(":host.bzl", "standard_in")
load(":linking.bzl", "link_libraries", "linked_with")
load(":toolkit.bzl", "ToolkitInfo")
load(":torch.bzl", "TORCH")
load(":wheels.bzl", "describe_wheels", "link_sdk_in_wheels", "sdk_in_wheels", "use_wheels")

visibility("//...")

_C_ENDINGS = [".c"]
_CXX_ENDINGS = [".cc", ".cpp", ".cxx", ".c++", ".C"]

def _sources(ctx, endings):
    return [file for file in ctx.files.srcs if "." + file.extension in endings]

def _runtime_packages(ctx):
    """Of a locked SDK a program carries the runtime's group. Any other has no groups."""
    sdk = ctx.attr.sdk
    vendor = sdk[ToolkitInfo].vendor
    groups = sdk[LockedInfo].runtimes if LockedInfo in sdk and vendor else {}
    return packages_of_sdk(ctx, groups.get(vendor.facts.runtime, sdk) if groups else sdk)

def _compile_host_code(ctx, build):
    flags = [flag for flag in build.host_copts if not standard_in([flag])]
    is_chosen = standard_in(build.host.flags + build.host_copts) == build.standard
    return [
        cc_common.compile(
            actions = ctx.actions,
            name = ctx.label.name + suffix,
            srcs = _sources(ctx, endings),
            compilation_contexts = [info.compilation_context for info in build.infos],
            local_defines = build.context.local_defines.to_list(),
            user_compile_flags = own_flags,
            **build.cc
        )[1]
        for suffix, endings, own_flags in [
            ("", _CXX_ENDINGS, build.host_copts + ([] if is_chosen else ["-std=c++%d" % build.standard])),
            (".c", _C_ENDINGS, flags),
        ]
        if _sources(ctx, endings)
    ]

def _library(ctx, label, sdk, tools, runtime, more_deps = [], framework = None):
    cc_deps = [each for each in ctx.attr.deps if CcInfo in each and PyInfo not in each]
    device_sources = _sources(ctx, DEVICE_ENDINGS)
    deps = [each[CcInfo] for each in cc_deps] + more_deps
    build = configure(ctx, label, sdk, tools, deps, _sources(ctx, HEADER_ENDINGS), bool(device_sources), framework)

    outputs, dependency_files = _compile_host_code(ctx, build), []
    carried = depset(transitive = [each.scanned for each in runtime])
    infos = list(build.infos)
    if device_sources:
        device = compile_device_code(ctx, build, device_sources, "relocatable" if ctx.attr.rdc else "object")
        dependency_files = device.dependency_files
        outputs.append(cc_common.create_compilation_outputs(objects = depset(device.objects), pic_objects = depset(device.objects)))
        infos.append(linked_with(ctx, [file.path for file in device.libraries], device.libraries))
    if ctx.attr.sdk:
        infos.append(link_libraries(ctx, build.cc, [sdk.libraries[stem] for stem in LINKED[sdk.vendor.facts.runtime]], carried.to_list()))
    else:
        infos.append(link_sdk_in_wheels(ctx, sdk))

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
    runfiles = ctx.runfiles(ctx.files.data, transitive_files = carried).merge_all([each[DefaultInfo].default_runfiles for each in cc_deps + ctx.attr.data])
    return [
        DefaultInfo(files = depset([library.static_library or library.pic_static_library] if library else []), runfiles = runfiles),
        cc_common.merge_cc_infos(direct_cc_infos = [CcInfo(compilation_context = infos[0].compilation_context, linking_context = linking)], cc_infos = infos[1:]),
        OutputGroupInfo(_dependency_files = dependency_files),
        collect(ctx, cc_deps, ctx.attr.data, runtime),
    ]

def _cc_library(ctx):
    sdk, tools = toolkits(ctx)
    return _library(ctx, title(ctx.label), sdk, tools, _runtime_packages(ctx))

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
    return _library(ctx, label, sdk, tools, runtime, use_wheels(ctx, wheels) + [ctx.attr.python_headers[CcInfo]], framework)

OBJECTS = "_objects"

_ATTRIBUTES = ATTRIBUTES | PACKAGE_ATTRIBUTES | {
    "alwayslink": attr.bool(),
    "data": attr.label_list(allow_files = True, aspects = [packages_aspect]),
    "linkopts": attr.string_list(),
    "rdc": attr.bool(),
    "srcs": attr.label_list(allow_files = DEVICE_ENDINGS + _C_ENDINGS + _CXX_ENDINGS + HEADER_ENDINGS),
}

gpu_cc_library = rule(
    implementation = _cc_library,
    attrs = _ATTRIBUTES | {"deps": attr.label_list(providers = [CcInfo], aspects = [packages_aspect])},
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = use_cc_toolchain(),
)

extension_objects = rule(
    implementation = _extension_objects,
    attrs = _ATTRIBUTES | {
        "deps": attr.label_list(providers = [[CcInfo], [PyInfo]], aspects = [packages_aspect]),
        "exec_wheels": attr.label_list(cfg = "exec", aspects = [packages_aspect]),
        "python_headers": attr.label(providers = [CcInfo], mandatory = True),
        "wheels": attr.label_list(providers = [PyInfo], aspects = [packages_aspect]),
    },
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = use_cc_toolchain(),
)
