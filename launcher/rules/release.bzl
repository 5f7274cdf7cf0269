"""Packs a launched program with its runfiles."""

load(":files.bzl", "LINKED_NAMES", "runfile_name")
load(":names.bzl", "is_gpu_library", "is_in_vendor_folder", "is_shared_library")
load(":providers.bzl", "LaunchedInfo")
load(":scan.bzl", "TOOL")
load(":vendors.bzl", "RECORDS", "WHEEL_WORDS")
load(":wheel_root.bzl", WHEEL_ROOT = "FOLDER")

visibility("//...")

_SITE = "/site-packages/"

_LinksInfo = provider(doc = "The files that were declared as links. Bazel 7's files don't say so themselves.", fields = ["files"])

_RUNFILES_COME_FROM = ["binary", "data", "deps", "srcs"]

def _links_aspect(target, ctx):
    own = [action.outputs for action in target.actions if action.mnemonic == "UnresolvedSymlink"]
    values = [getattr(ctx.rule.attr, name, []) for name in _RUNFILES_COME_FROM]
    targets = [each for value in values for each in (value if type(value) == "list" else [value])]
    inherited = [each[_LinksInfo].files for each in targets if type(each) == "Target" and _LinksInfo in each]
    return [_LinksInfo(files = depset(transitive = own + inherited))]

_links_of = aspect(implementation = _links_aspect, attr_aspects = _RUNFILES_COME_FROM)

def _runfiles(ctx, program):
    """Returns each name in the runfiles directory with its file. One name may occur twice."""
    runfiles = program.default_runfiles
    mapping = program.files_to_run.repo_mapping_manifest
    return (
        [(runfile_name(file), file) for file in runfiles.files.to_list()] +
        [(_from_main(ctx, link.path), link.target_file) for link in runfiles.symlinks.to_list()] +
        [(link.path, link.target_file) for link in runfiles.root_symlinks.to_list()] +
        ([("_repo_mapping", mapping)] if mapping else [])
    )

def _from_main(ctx, path):
    return path.removeprefix("../") if path.startswith("../") else ctx.workspace_name + "/" + path

def _marks_a_gpu_wheel(path):
    """The layers' inputs are chosen before any file is read, so a GPU wheel is known by names."""
    is_gpu = is_shared_library(path) and (is_gpu_library(path.rpartition("/")[2]) or any([word in path for word in WHEEL_WORDS]))
    return is_gpu or is_in_vendor_folder(path)

def _sdk_owners(runfiles, sdks):
    """Returns, for each name that belongs in the SDK layer, what it is part of."""
    listed = {runfile_name(file): ("tree", scan.label, scan.sdk.root) for scan in sdks for file in scan.sdk.files.to_list()}

    # These two also find the SDKs of the launched programs among this one's data.
    locked = {name.partition(RECORDS)[0]: None for name, _ in runfiles if RECORDS in name}
    wheels = {
        name.rpartition(_SITE)[0]: None
        for name, file in runfiles
        if _SITE in name and name == runfile_name(file) and _marks_a_gpu_wheel(name.rpartition(_SITE)[2])
    }
    owners = {}
    for name, file in runfiles:
        repository, site = name.partition("/")[0], runfile_name(file).rpartition(_SITE)[0]
        if repository in locked:
            owners[name] = ("locked", repository)
        elif site in wheels and name == runfile_name(file):
            owners[name] = ("wheel", site + _SITE.removesuffix("/"))
        elif name in listed:
            owners[name] = listed[name]
        elif site in wheels or repository.startswith(WHEEL_ROOT):
            owners[name] = ("other names", "")
    return owners

def _layer(ctx, name, runfiles, owners, links, **more):
    """Writes a layer's listing. It returns that with the files that it names."""
    listing = ctx.actions.declare_file("%s.%s.json" % (ctx.label.name, name))
    ctx.actions.write(listing, json.encode(more | {
        "files": [
            (name, file.path, file in links, owners.get(name))
            for name, file in runfiles
        ],
    }))
    return struct(listing = listing, files = depset([listing] + [file for _, file in runfiles]))

def _pack(ctx, command, output, layers):
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = [ctx.actions.args().add(command).add(output).add_all([layer.listing for layer in layers])],
        inputs = depset(transitive = [layer.files for layer in layers]),
        outputs = [output],
        mnemonic = "GpuRelease" + command.capitalize(),
        progress_message = "Writing %{output}",
        use_default_shell_env = True,
    )

def _release(ctx):
    binary = ctx.attr.binary
    if LaunchedInfo not in binary:
        fail("%s is not a gpu_py_binary or gpu_binary, so it has no SDK to release. Make it one, or wrap it in gpu_binary." % binary.label)
    program = binary[DefaultInfo]
    executable = program.files_to_run.executable
    runfiles = _runfiles(ctx, program)
    declared = {file: None for file in binary[_LinksInfo].files.to_list()}
    links = {file: None for _, file in runfiles if getattr(file, "is_symlink", file in declared)}

    # A virtual environment's links have a wheel's names, and are the program's own.
    owners = _sdk_owners([each for each in runfiles if each[1] not in links], [scan for scan in binary[LaunchedInfo].scans.own.to_list() if scan.sdk])
    sdk = _layer(ctx, "sdk", [each for each in runfiles if each[0] in owners], owners, links, program = executable.basename)
    aliases = {name: name.partition(LINKED_NAMES)[2] for name, _ in runfiles if name.partition(LINKED_NAMES)[2] in owners}
    app = _layer(
        ctx,
        "app",
        [each for each in runfiles if each[0] not in owners and each[0] not in aliases],
        owners,
        links,
        program = executable.basename,
        executable = executable.path,
        empty = [_from_main(ctx, name) for name in program.default_runfiles.empty_filenames.to_list()],
        beneath = owners.keys(),
        aliases = aliases,
    )
    _pack(ctx, "whole", ctx.outputs.whole, [sdk, app])
    _pack(ctx, "sdk", ctx.outputs.sdk_layer, [sdk])
    _pack(ctx, "app", ctx.outputs.app_layer, [app])
    _pack(ctx, "sbom", ctx.outputs.sbom, [sdk])
    return [DefaultInfo(files = depset([ctx.outputs.whole, ctx.outputs.sbom]))]

gpu_release = rule(
    implementation = _release,
    attrs = TOOL | {
        "app_layer": attr.output(mandatory = True),
        "sbom": attr.output(mandatory = True),
        "binary": attr.label(allow_files = True, mandatory = True, aspects = [_links_of]),
        "sdk_layer": attr.output(mandatory = True),
        "whole": attr.output(mandatory = True),
    },
)
