"""The rules of the targets in `@SDK//cc`."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:tool.bzl", "TOOL", "run_tool")
load("//launcher/rules/private:vendors.bzl", "LINK_STUBS")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load("//launcher/rules/private/packages:providers.bzl", "LockedInfo", "PackagesInfo")
load(":headers.bzl", "headers_of")
load(":host.bzl", "cc_tools")
load(":linking.bzl", "link_archives", "link_libraries", "linked_with")
load(":toolkit.bzl", "ToolkitInfo", "toolkit_aspect")
load(":vendor.bzl", "VENDORS")

visibility("//...")

_SDK = {"sdk": attr.label(mandatory = True, aspects = [packages_aspect, toolkit_aspect])}
_CC = dict(fragments = ["cpp"], provides = [CcInfo], toolchains = use_cc_toolchain())
_CC_ATTRIBUTES = _SDK | TOOL | {"_cc_toolchain": attr.label(default = "@rules_cc//cc:current_cc_toolchain")}

def _headers(ctx):
    """The runtime's headers may include those of a package that running doesn't need. A stand-in then says so."""
    sdk = ctx.attr.sdk[ToolkitInfo]
    facts = sdk.vendor.facts if sdk.vendor else None
    split_off = facts.split_off_headers if facts and facts.main_header in sdk.files else {}
    if not split_off or any(["include/" + name in sdk.files for name in split_off]):
        return headers_of(sdk)
    stand_ins = {name: ctx.actions.declare_file("%s.missing/%s" % (ctx.label.name, name)) for name in split_off}
    for name, file in stand_ins.items():
        message = "%s lacks these headers. Add %s, to gpu.yaml and lock again." % (sdk.label, split_off[name])
        ctx.actions.write(file, '#error "%s"\n' % message)
    context = cc_common.create_compilation_context(
        headers = depset(stand_ins.values()),
        includes = depset([file.path.removesuffix("/" + name) for name, file in stand_ins.items()]),
    )
    return cc_common.merge_cc_infos(cc_infos = [headers_of(sdk), CcInfo(compilation_context = context)])

sdk_headers = rule(implementation = lambda ctx: [_headers(ctx)], attrs = _SDK, provides = [CcInfo])

def _require(ctx, sdk, found, what):
    if found:
        return
    known = sdk.vendor.facts.header_packages if sdk.vendor else {}
    packages = [": " + names for start, names in known.items() if start.lower().rstrip("/") == ctx.label.name]
    message = "%s: %s has no %s. Add its package to gpu.yaml, and lock again%s."
    fail(message % (title(ctx.label), sdk.label, what, "".join(packages)))

def packages_with(ctx, file):
    """Finds what a file of an SDK needs.

    Args:
      ctx: The context of a rule that has `sdk` and `depends`.
      file: The File.

    Returns:
      The PackageInfo of its archive, and of those that this depends on.
    """
    packages = ctx.attr.sdk[PackagesInfo].as_sdk
    names = {each.name: None for each in packages if file in each.files.to_list()}
    for _ in packages:
        names |= {needed: None for name in names for needed in ctx.attr.depends.get(name, [])}
    return [each for each in packages if each.name in names]

def _packages_for(ctx, library):
    """A library in no group carries the runtime's group too."""
    names = [name for group in ctx.attr.sdk[LockedInfo].runtimes.values() for name in group]
    runtime = [each for each in ctx.attr.sdk[PackagesInfo].as_sdk if each.name in names]
    return depset(runtime + packages_with(ctx, library)).to_list()

def _library(ctx):
    sdk, names = ctx.attr.sdk[ToolkitInfo], ctx.attr.libraries
    _require(ctx, sdk, names[0] in sdk.linkable, "lib%s.so" % names[0])
    libraries = [sdk.linkable[name] for name in names if name in sdk.linkable]
    packages = ctx.attr.group[PackagesInfo].own.to_list() if ctx.attr.group else _packages_for(ctx, libraries[0])
    carried = depset(transitive = [each.files for each in packages])
    linked = link_libraries(ctx, cc_tools(ctx), libraries, carried.to_list())
    return [
        DefaultInfo(runfiles = ctx.runfiles(linked.links, transitive_files = carried)),
        cc_common.merge_cc_infos(cc_infos = [_headers(ctx), linked.info]),
        collect(ctx, [], [], packages),
    ]

sdk_library = rule(
    implementation = _library,
    attrs = _CC_ATTRIBUTES | {
        "depends": attr.string_list_dict(doc = "With no `group`, what each archive needs at run time."),
        "group": attr.label(aspects = [packages_aspect]),
        "libraries": attr.string_list(doc = "The `link_name` of each. It needs the first."),
    },
    **_CC
)

def _is_part_of(stem, name):
    """Says whether a static library belongs to another, as cublaslt_static does to cublas."""
    is_variant = any([word in name for vendor in VENDORS for word in vendor.facts.static_variants])
    return name.endswith("_static") and name.startswith((stem + "_", stem + "-", stem + "lt_")) and not is_variant

def _static_library(ctx):
    """A static library names none of those that it needs. The linker takes only what is used."""
    sdk = ctx.attr.sdk[ToolkitInfo]
    _require(ctx, sdk, ctx.label.name in sdk.linkable, "lib%s.a" % ctx.label.name)
    stem = ctx.label.name.removesuffix("_static")
    parts = [name for name in sdk.linkable if name and _is_part_of(stem, name)]
    companions = [name for vendor in VENDORS for name in vendor.facts.static_companions if name in sdk.linkable]
    archives = depset([sdk.linkable[name] for name in [ctx.label.name] + parts + companions])
    return [cc_common.merge_cc_infos(cc_infos = [_headers(ctx), link_archives(ctx, archives.to_list())])]

sdk_static_library = rule(implementation = _static_library, attrs = _SDK, provides = [CcInfo])

def _driver(ctx):
    """Wheels have no link stub, so one is made from the headers."""
    sdk, tools = ctx.attr.sdk[ToolkitInfo], cc_tools(ctx)
    name, facts = ctx.label.name + "_stub", LINK_STUBS[ctx.label.name]
    headers = [file for path, file in sdk.files.items() if ("/" + path).rpartition("/include/")[2] in facts["headers"]]
    _require(ctx, sdk, headers, facts["headers"][0])
    source = ctx.actions.declare_file(name + ".c")
    run_tool(
        ctx,
        ["stub", source, ctx.label.name] + headers,
        inputs = headers,
        outputs = [source],
        mnemonic = "GpuDriverStub",
    )
    _, objects = cc_common.compile(
        actions = ctx.actions,
        name = name,
        srcs = [source],
        user_compile_flags = ["-w", "-fvisibility=default"],
        **tools
    )
    stub = cc_common.link(
        actions = ctx.actions,
        name = name,
        compilation_outputs = objects,
        output_type = "dynamic_library",
        user_link_flags = ["-Wl,-soname," + facts["soname"]],
        **tools
    ).library_to_link

    # As a flag and not as a library, it stays out of the runfiles.
    file = stub.resolved_symlink_dynamic_library or stub.dynamic_library
    return [cc_common.merge_cc_infos(cc_infos = [_headers(ctx), linked_with(ctx, [file.path], [file])])]

sdk_driver = rule(implementation = _driver, attrs = _CC_ATTRIBUTES, **_CC)
