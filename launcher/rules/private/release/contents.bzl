"""Lists what a release of a launched program holds, and what each file is part of."""

load("//launcher/rules/private:files.bzl", "LINKED_NAMES", "runfile_name")
load("//launcher/rules/private:tool.bzl", "TOOL", "run_tool")
load("//launcher/rules/private:unofficial.bzl", "is_link")
load("//launcher/rules/private/launch:interpreter.bzl", "write_interpreter")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo", "PackagesInfo")

visibility("//...")

ATTRIBUTES = TOOL | {"binary": attr.label(allow_files = True, mandatory = True)}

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

def _owners(runfiles, info):
    """Returns the PackageInfo of each name that belongs in the SDK layer."""
    packages = depset(transitive = [info.own, info.nested]).to_list()

    # Several targets may each have some files of one wheel.
    gpu = {each.root: None for each in packages if each.is_gpu}
    by_file = {file: each for each in reversed(packages) if each.root in gpu and each.kind not in ("interpreter", "loose") for file in each.files.to_list()}
    return {name: by_file[file] for name, file in runfiles if file in by_file}

def is_further_name(name, file, package):
    """Whether a runfile is a wheel's file under another name, as in a merge or a virtual environment."""
    return package.kind == "merge" or name != runfile_name(file)

def _owner(name, file, package):
    return package and ("further name" if is_further_name(name, file, package) else package.kind, package.root, package.label)

def _listing(ctx, name, runfiles, owners, links, more_files = [], **more):
    """Writes a listing. It returns that with the files that it names."""
    listing = ctx.actions.declare_file("%s.%s.json" % (ctx.label.name, name))
    ctx.actions.write(listing, json.encode(more | {
        "files": [(name, file.path, file in links, _owner(name, file, owners.get(name))) for name, file in runfiles],
    }))
    return struct(listing = listing, files = depset([listing] + more_files + [file for _, file in runfiles]))

def contents(ctx):
    """Lists the runfiles of the rule's `binary`.

    Args:
      ctx: The context of a rule with ATTRIBUTES.

    Returns:
      The listings `sdk` and `app`; the SDKs' `runfiles`, each a name and a file; and the
      `owners` of those names.
    """
    binary = ctx.attr.binary
    if LaunchedInfo not in binary:
        fail("%s is not a gpu_py_binary or gpu_binary, so it has no SDK to release. Make it one, or wrap it in gpu_binary." % binary.label)
    program = binary[DefaultInfo]
    executable = program.files_to_run.executable
    runfiles = _runfiles(ctx, program)
    declared = {file: None for file in binary[PackagesInfo].declared_links.to_list()}
    links = {file: None for _, file in runfiles if is_link(file, declared)}

    # A virtual environment's links have a wheel's names, and are the program's own.
    owners = _owners([each for each in runfiles if each[1] not in links and LINKED_NAMES not in each[0]], binary[PackagesInfo])
    owned = [each for each in runfiles if each[0] in owners]
    sdk = _listing(ctx, "sdk", owned, owners, links, program = executable.basename)
    aliases = {name: name.partition(LINKED_NAMES)[2] for name, _ in runfiles if name.partition(LINKED_NAMES)[2] in owners}
    executables = {executable.basename: executable}
    if binary[LaunchedInfo].has_interpreter:
        executables[executable.basename + ".python"] = write_interpreter(ctx, binary, ctx.actions.declare_file(ctx.label.name + ".interpreter"))
    app = _listing(
        ctx,
        "app",
        [each for each in runfiles if each[0] not in owners and each[0] not in aliases],
        owners,
        links,
        executables.values(),
        program = executable.basename,
        executables = {name: file.path for name, file in executables.items()},
        empty = [_from_main(ctx, name) for name in program.default_runfiles.empty_filenames.to_list()],
        beneath = owners.keys(),
        aliases = aliases,
    )
    return struct(sdk = sdk, app = app, runfiles = owned, owners = owners)

def pack(ctx, command, output, listings, more_outputs = []):
    """Runs a command of gpu_runfiles/_release/action.py.

    Args:
      ctx: The context of a rule with ATTRIBUTES.
      command: Its name.
      output: What it writes.
      listings: What it reads, each a `listing` with the `files` that it names.
      more_outputs: What else it writes.
    """
    run_tool(
        ctx,
        [command, output] + [each.listing for each in listings],
        inputs = depset(transitive = [each.files for each in listings]),
        outputs = [output] + more_outputs,
        # Moving gigabytes to a cache and back takes longer than packing them again.
        execution_requirements = {"no-remote-cache": "1"} if output.extension == "tar" else {},
        mnemonic = "GpuRelease" + command.capitalize(),
        progress_message = "Writing %{output}",
    )
