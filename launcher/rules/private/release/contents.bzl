"""Writes the listings of a release, which gpu_runfiles/_release/listing.py reads."""

load("//launcher/rules/private:files.bzl", "LINKED_NAMES", "runfile_name", "title")
load("//launcher/rules/private/launch:plan.bzl", "plan_without")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:bytecode.bzl", "compile_python")
load("//launcher/rules/private/packages:providers.bzl", "LaunchedInfo", "PackagesInfo")
load(":pack.bzl", "PACK_ATTRIBUTES", "listing", "pack")
load(":runfiles.bzl", "from_main", "runfiles_of")

visibility("//...")

ATTRIBUTES = PACK_ATTRIBUTES | {
    "binary": attr.label(allow_files = True, aspects = [packages_aspect], mandatory = True),
    "exclude": attr.string_list(),
}

def _is_in_tree(runfiles, name):
    return name in runfiles.owners and runfiles.owners[name].kind == "tree_artifact"

def _is_of_sdk(runfiles, name):
    package = runfiles.owners.get(name)
    return bool(package) and package.root in runfiles.gpu_roots and package.kind != "interpreter"

def _compile(ctx, python, number, folder, sources):
    name = "%s.bytecode/%d" % (ctx.label.name, number)
    output = ctx.actions.declare_directory(name)
    compile_python(ctx, python, name, sources, {folder: output})
    return output

def _bytecode_line(file):
    return json.encode([file.tree_relative_path, file.path])

def _bytecode(ctx, python, runfiles):
    """Compiles what no package has bytecode for.

    It returns `of_trees`, a list of each tree artifact's runfile with its bytecode. `own` has the
    folder with that of the program's own code, and `own_names` a list of that folder's files.
    """
    if not python:
        return struct(of_trees = [], own = [], own_names = [])
    in_place = {
        name: file
        for name, file in runfiles.named
        if name == runfile_name(file) and file not in runfiles.links
    }
    sources = [file for name, file in in_place.items() if file.extension == "py" and name not in runfiles.owners]
    own = _compile(ctx, python, 0, "", sources)

    # An edit leaves this file as it is, so the actions that read only names are not run again.
    names = ctx.actions.declare_file(ctx.label.name + ".bytecode.names")
    lines = ctx.actions.args().set_param_file_format("multiline")
    ctx.actions.write(names, lines.add_all([own], map_each = _bytecode_line))

    trees = [name for name in in_place if _is_in_tree(runfiles, name)]
    of_trees = [(name, _compile(ctx, python, number, name, [in_place[name]])) for number, name in enumerate(trees, 1)]
    return struct(of_trees = of_trees, own = [own], own_names = [names])

def _row(runfiles, name, file):
    package = runfiles.owners.get(name)
    owner = None
    if package:
        is_alias = name in runfiles.aliases["originals"] or package.kind == "merge"
        owner = ("alias" if is_alias else package.kind, package.root, package.label, _is_of_sdk(runfiles, name))
    return (name, file.path, file in runfiles.links, owner)

def _listing(ctx, found, role, named, unread = {}, with_own_bytecode = False, **fields):
    """The files in `unread` are named in it, and are no inputs of its readers."""
    own_names = found.bytecode.own_names if with_own_bytecode else []
    fields |= {"own_bytecode": file.path for file in own_names}
    fields |= {"excluded": file.path for file in found.excluded}
    content = fields | {
        "bytecode": [_row(found.runfiles, *each) for each in found.bytecode.of_trees],
        "files": [_row(found.runfiles, *each) for each in named],
        "program": ctx.attr.binary[DefaultInfo].files_to_run.executable.basename,
        "role": role,
    }
    files = [file for _, file in named + found.bytecode.of_trees if file not in unread]
    return listing(ctx, role, content, files + own_names + found.excluded)

def _unread(runfiles, named):
    """Returns, as keys, the program's own files whose content has no say in where anything goes."""
    first, rivals = {}, {}
    for name, file in named:
        if first.setdefault(name, file) != file:
            rivals |= {first[name]: None, file: None}
    owned = {file: None for name, file in named if name in runfiles.owners}
    return {
        file: None
        for _, file in named
        if not (file in owned or file in rivals or file in runfiles.links or file.is_directory)
    }

def _exclude(ctx, runfiles, bytecode, solib_links):
    """Returns the File that lists the runfiles which the release leaves out."""
    originals = runfiles.aliases["originals"] | solib_links
    request = listing(ctx, "exclude", {
        "aliases": runfiles.aliases | {"originals": originals},
        "label": title(ctx.label),
        "patterns": ctx.attr.exclude,
    })
    code = {file: None for file in _unread(runfiles, runfiles.named) if file.extension == "py"}
    found = struct(bytecode = bytecode, excluded = [], runfiles = runfiles)
    everything = _listing(ctx, found, "all", runfiles.named, code, with_own_bytecode = True)
    excluded = ctx.actions.declare_file(ctx.label.name + ".excluded.json")
    pack(ctx, "exclude", [excluded, request, everything], [excluded])
    return excluded

def _planned_without(ctx, excluded, plans):
    """Returns the File that takes the place of each of the plans'. The launcher stops if a planned file is missing."""
    replaced = {}
    for number, planned in enumerate(plans):
        replaced |= plan_without(ctx, planned, excluded, "%s.plans/%d" % (ctx.label.name, number))
    return replaced

def _executables(program, launched):
    name = program.files_to_run.executable.basename
    return {name: launched.stub} | ({name + ".python": launched.interpreter_stub} if launched.interpreter_stub else {})

def contents(ctx):
    """Lists the runfiles of the rule's `binary`.

    Args:
      ctx: The context of a rule with ATTRIBUTES.

    Returns:
      The listings `sdk` and `app`, and a depset of the files that `app` leaves `unread` until they are packed;
      `runfiles`, from `runfiles_of`; `named`, as there, with the release's own plans and bytecode;
      the files that are `planned`, as keys; the `executables`; the label of a `python_target`;
      and what `packages_listing` needs.
    """
    binary = ctx.attr.binary
    if LaunchedInfo not in binary:
        remedy = "Make it one, or wrap it in gpu_binary."
        fail("%s is not a gpu_py_binary or gpu_binary, so it has no SDK to release. %s" % (binary.label, remedy))
    program, info, launched = binary[DefaultInfo], binary[PackagesInfo], binary[LaunchedInfo]
    runfiles = runfiles_of(ctx, program, info)
    bytecode = _bytecode(ctx, launched.python, runfiles)
    of_sdk = {name: package.root for name, package in runfiles.owners.items() if _is_of_sdk(runfiles, name)}
    solib_links = {name: name.partition(LINKED_NAMES)[2] for name, _ in runfiles.named if LINKED_NAMES in name}
    solib_links = {name: original for name, original in solib_links.items() if original in of_sdk}

    plans = info.plans.to_list()
    excluded = [_exclude(ctx, runfiles, bytecode, solib_links)] if ctx.attr.exclude else []
    replaced = _planned_without(ctx, excluded[0], plans) if excluded else {}
    named = [(name, replaced.get(file, file)) for name, file in runfiles.named]
    found = struct(bytecode = bytecode, excluded = excluded, runfiles = runfiles)

    # Tree artifacts are in both listings, and the action sorts their files.
    in_sdk = [(name, file) for name, file in named if name in of_sdk or _is_in_tree(runfiles, name)]
    in_app = [(name, file) for name, file in named if name not in of_sdk and name not in solib_links]
    unread = _unread(runfiles, in_app)
    executables = _executables(program, launched)
    app = _listing(
        ctx,
        found,
        "app",
        in_app,
        unread,
        with_own_bytecode = True,
        solib_links = solib_links,
        in_sdk_layer = of_sdk,
        empty = [from_main(ctx, name) for name in program.default_runfiles.empty_filenames.to_list()],
        executables = {name: file.path for name, file in executables.items()},
    )
    return struct(
        app = app,
        bytecode = bytecode,
        excluded = excluded,
        executables = executables.values(),
        named = named + bytecode.of_trees,
        planned = {replaced.get(file, file): None for plan in plans for _, file in plan.outputs},
        python_target = launched.label if launched.python else "",
        runfiles = runfiles,
        sdk = _listing(ctx, found, "sdk", in_sdk),
        unread = depset(unread.keys() + executables.values() + bytecode.own),
    )

def packages_listing(ctx, found):
    """Lists the files of all packages. It takes what `contents` has returned."""
    owned = [(name, file) for name, file in found.runfiles.named if name in found.runfiles.owners]
    return _listing(ctx, found, "packages", owned)
