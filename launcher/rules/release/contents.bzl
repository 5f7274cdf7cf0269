"""Lists what a release of a launched program holds, and what each file is part of."""

load("//launcher/rules:files.bzl", "LINKED_NAMES", "runfile_name")
load("//launcher/rules:names.bzl", "is_gpu_library", "is_in_vendor_folder", "is_shared_library")
load("//launcher/rules:providers.bzl", "LaunchedInfo", "LockedInfo")
load("//launcher/rules:scan.bzl", "TOOL")
load("//launcher/rules:vendors.bzl", "RECORDS", "WHEEL_WORDS")
load("//launcher/rules:wheel_root.bzl", WHEEL_ROOT = "FOLDER")

visibility("//...")

_SITE = "/site-packages/"

_OriginsInfo = provider(
    doc = "What a program's runfiles don't say themselves.",
    fields = {
        "links": "depset of the files that were declared as links, for Bazel 7.",
        "packages": "depset of each locked archive's name with its files.",
    },
)

_RUNFILES_COME_FROM = ["binary", "data", "deps", "group", "sdk", "sdks", "srcs"]

def _origins_aspect(target, ctx):
    links = [action.outputs for action in target.actions if action.mnemonic == "UnresolvedSymlink"]
    values = [getattr(ctx.rule.attr, name, []) for name in _RUNFILES_COME_FROM]
    targets = [each for value in values for each in (value if type(value) == "list" else [value])]
    inherited = [each[_OriginsInfo] for each in targets if type(each) == "Target" and _OriginsInfo in each]
    return [_OriginsInfo(
        links = depset(transitive = links + [each.links for each in inherited]),
        packages = depset(target[LockedInfo].packages.items() if LockedInfo in target else [], transitive = [each.packages for each in inherited]),
    )]

_origins = aspect(implementation = _origins_aspect, attr_aspects = _RUNFILES_COME_FROM)

ATTRIBUTES = TOOL | {
    "binary": attr.label(allow_files = True, mandatory = True, aspects = [_origins]),
}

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

def is_named_for_gpus(path):
    """Whether a wheel's file is a GPU library, or one named after CUDA or ROCm, as torch's is."""
    return is_shared_library(path) and (is_gpu_library(path.rpartition("/")[2]) or any([word in path for word in WHEEL_WORDS]))

def _marks_a_gpu_wheel(path):
    """The layers' inputs are chosen before any file is read, so a GPU wheel is known by names."""
    return is_named_for_gpus(path) or is_in_vendor_folder(path)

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

def _listing(ctx, name, runfiles, owners, links, **more):
    """Writes a listing. It returns that with the files that it names."""
    listing = ctx.actions.declare_file("%s.%s.json" % (ctx.label.name, name))
    ctx.actions.write(listing, json.encode(more | {
        "files": [
            (name, file.path, file in links, owners.get(name))
            for name, file in runfiles
        ],
    }))
    return struct(listing = listing, files = depset([listing] + [file for _, file in runfiles]))

def contents(ctx):
    """Lists the runfiles of the rule's `binary`.

    Args:
      ctx: The context of a rule with ATTRIBUTES.

    Returns:
      The listings `sdk` and `app`; the SDKs' `runfiles`, each a name and a file; the `owners` of
      those names; and the locked `packages`.
    """
    binary = ctx.attr.binary
    if LaunchedInfo not in binary:
        fail("%s is not a gpu_py_binary or gpu_binary, so it has no SDK to release. Make it one, or wrap it in gpu_binary." % binary.label)
    program = binary[DefaultInfo]
    executable = program.files_to_run.executable
    runfiles = _runfiles(ctx, program)
    declared = {file: None for file in binary[_OriginsInfo].links.to_list()}
    links = {file: None for _, file in runfiles if getattr(file, "is_symlink", file in declared)}

    # A virtual environment's links have a wheel's names, and are the program's own.
    owners = _sdk_owners([each for each in runfiles if each[1] not in links], [scan for scan in binary[LaunchedInfo].scans.own.to_list() if scan.sdk])
    owned = [each for each in runfiles if each[0] in owners]
    sdk = _listing(ctx, "sdk", owned, owners, links, program = executable.basename)
    aliases = {name: name.partition(LINKED_NAMES)[2] for name, _ in runfiles if name.partition(LINKED_NAMES)[2] in owners}
    app = _listing(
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
    return struct(sdk = sdk, app = app, runfiles = owned, owners = owners, packages = binary[_OriginsInfo].packages)

def pack(ctx, command, output, listings, more_outputs = []):
    """Runs a command of gpu_runfiles/_release/action.py.

    Args:
      ctx: The context of a rule with ATTRIBUTES.
      command: Its name.
      output: What it writes.
      listings: What it reads, each a `listing` with the `files` that it names.
      more_outputs: What else it writes.
    """
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = [ctx.actions.args().add(command).add(output).add_all([each.listing for each in listings])],
        inputs = depset(transitive = [each.files for each in listings]),
        outputs = [output] + more_outputs,
        # Moving gigabytes to a cache and back takes longer than packing them again.
        execution_requirements = {"no-remote-cache": "1"} if output.extension == "tar" else {},
        mnemonic = "GpuRelease" + command.capitalize(),
        progress_message = "Writing %{output}",
        use_default_shell_env = True,
    )
