"""The aspect that finds each of a program's packages once, on the target that has its files.

rules_python's rules pass on all of their dependencies' runfiles, so for them it flattens nothing.
Any other rule may drop files or add its own, so its runfiles decide. Flattening those of each
library in a chain would take quadratic time. So such a library stays *unsettled*, and the first
target above it that is no such library does that once.
"""

load("@bazel_skylib//lib:structs.bzl", "structs")
load("@rules_python//python:defs.bzl", "PyInfo", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:rules_python.bzl", "is_of_rules_python")
load("//launcher/rules/private:unofficial.bzl", "declared_links")
load(":bytecode.bzl", "PACKAGE_ATTRIBUTES", "ToolchainPythonInfo", "gpu_files_of")
load(":merge.bzl", "merge_wheels")
load(":package.bzl", "interpreter_packages", "packages_among", "relabelled", "sdk_package")
load(":providers.bzl", "ArchiveInfo", "EntryInfo", "GpuSdkInfo", "LaunchedInfo", "PackagesInfo")
load(":sdk.bzl", "sdks_among")

visibility("//...")

# Targets in the first bring their runfiles. Those in the second bring their outputs too.
_AS_DEPS = ["binary", "deps", "dynamic_deps", "exports", "implementation_deps", "program", "runtime_deps", "venv"]
_AS_DATA = ["srcs", "data"]

def _targets(attributes, names):
    found = []
    for name in names:
        value = getattr(attributes, name, [])
        found += [each for each in (value if type(value) == "list" else [value]) if type(each) == "Target"]
    return found

def _dependencies(deps, data):
    """Returns each one that has packages as its `target`, its `info`, and whether it `is_nested`."""
    found = [struct(target = each, info = each[PackagesInfo], is_nested = False) for each in deps if PackagesInfo in each]
    return found + [
        struct(target = each, info = each[PackagesInfo], is_nested = LaunchedInfo in each)
        for each in data
        if PackagesInfo in each
    ]

def _inherited(dependencies):
    """Returns the depsets `own` and `nested` of all that these have."""
    own = [each.info.own for each in dependencies if not each.is_nested]
    nested = []
    for each in dependencies:
        nested += [each.info.own, each.info.nested] if each.is_nested else [each.info.nested]
    return struct(own = depset(transitive = own), nested = depset(transitive = nested))

def _info(ctx, dependencies, own, nested, links = [], python_programs = [], merges = None, **fields):
    infos = [each.info for each in dependencies]
    given = {"as_sdk": None, "covers_outputs": True, "is_precompiled": False, "is_settled": True} | fields
    if merges == None:
        merges = {merge.key: merge for info in infos for merge in info.merges}.values()
        merges = merge_wheels(ctx, own, merges) if given["is_settled"] else merges
    return PackagesInfo(**(given | {
        "declared_links": depset(links, transitive = [info.declared_links for info in infos]),
        "dependencies": [(each.target.label, each.info) for each in dependencies if each.info.own],
        "is_precompiled": given["is_precompiled"] or any([info.is_precompiled for info in infos]),
        "launched": depset(transitive = [info.launched for info in infos]),
        "merges": merges,
        "nested": nested,
        "own": own,
        "plans": depset(transitive = [info.plans for info in infos]),
        "python_programs": depset(python_programs, transitive = [info.python_programs for info in infos]),
    }))

def _uncovered_outputs(data):
    """Returns the files of these targets that are in no package yet, such as source files."""
    uncovered = [each for each in data if not (PackagesInfo in each and each[PackagesInfo].covers_outputs)]
    return depset(transitive = [each[DefaultInfo].files for each in uncovered]).to_list()

def _files_of(target):
    """Returns depsets of all that a target may bring into a program."""
    default = target[DefaultInfo]
    return [each.files for each in (default.default_runfiles, default.data_runfiles) if each]

def _present(packages, files):
    """Returns the packages that are among the keys of `files`, and the files that none of them has."""
    kept = [each for each in packages if all([file in files for file in (each.scanned or each.files).to_list()])]
    claimed = {file: None for each in kept for file in each.files.to_list()}
    return kept, [file for file in files if file not in claimed]

def _compare(dependencies, depsets):
    """Compares the packages of these dependencies with the files that are really there.

    Returns:
      The packages that are there, as the keys of a dict, and a list of the files that none has.
    """
    inherited = _inherited(dependencies)
    files = {file: None for file in depset(transitive = depsets).to_list()}
    kept, rest = _present(inherited.own.to_list() + inherited.nested.to_list(), files)

    # The links in such a program's virtual environment have the names of its wheels' files.
    programs = depset(transitive = [each.info.python_programs for each in dependencies])
    is_program = {label: None for label in programs.to_list()}
    return {each: None for each in kept}, [file for file in rest if file.owner not in is_program]

def _only(kept, packages):
    return depset([each for each in packages.to_list() if each in kept])

def _settle(dependencies):
    """Returns the dependencies with only those packages that they really have, and their other files."""
    unsettled = [each for each in dependencies if not each.info.is_settled]
    if not unsettled:
        return dependencies, []
    depsets = [files for each in unsettled for files in _files_of(each.target)]
    outputs = [each.target[DefaultInfo].files for each in unsettled if each.info.covers_outputs]
    kept, rest = _compare(unsettled, depsets + outputs)

    def settled(each):
        fields = {"nested": _only(kept, each.info.nested), "own": _only(kept, each.info.own)}
        return struct(target = each.target, info = _changed(each.info, fields), is_nested = each.is_nested)

    return [each if each.info.is_settled else settled(each) for each in dependencies], rest

def _changed(info, fields):
    return PackagesInfo(**(structs.to_dict(info) | fields))

def collect(ctx, deps, data, packages = [], files = [], **fields):
    """Collects for a target that passes on all of its dependencies' runfiles.

    Args:
      ctx: The context of the rule, or of the aspect on it.
      deps: The targets whose runfiles it has.
      data: The targets whose outputs it has too.
      packages: Others that it has, which come first.
      files: Its other runfiles.
      **fields: Its own `is_precompiled` and `python_programs`, and as `links` its declared links.

    Returns:
      Its PackagesInfo.
    """
    given = _dependencies(deps, data)
    was_settled = all([each.info.is_settled for each in given])
    dependencies, unclaimed = _settle(given)
    inherited = _inherited(dependencies)
    outputs, others = _uncovered_outputs(data), files + unclaimed
    found = packages_among(ctx, depset(others + outputs).to_list() if others else outputs)
    own = depset(found, transitive = [depset(packages), inherited.own])

    # Most programs and libraries get all of their wheels from one dependency.
    sources = [each for each in dependencies if each.info.own and not each.is_nested]
    adds_wheels = any([each.scan for each in found + packages])
    merges = sources[0].info.merges if len(sources) == 1 and was_settled and not adds_wheels else None
    return _info(ctx, dependencies, own, inherited.nested, merges = merges, **fields)

def with_launcher(info, first, last, sdks, plan, launched):
    """Returns a program's PackagesInfo, with more packages. The first are those of the targets `sdks`."""
    links = [each[PackagesInfo].declared_links for each in sdks]
    return _changed(info, {
        "declared_links": depset(transitive = [info.declared_links] + links),
        "launched": depset([launched], transitive = [info.launched]),
        "own": depset(last, transitive = [depset(first), info.own]),
        "plans": depset([plan], transitive = [info.plans]),
    })

def packages_of_sdk(ctx, sdk):
    """Returns the packages of a target that is given as an SDK."""
    if sdk[PackagesInfo].as_sdk == None:
        fail("%s: %s is a library or a program, and no SDK. Put it in `deps` or `data`, or make a gpu_sdk of its files." % (title(ctx.label), title(sdk.label)))
    return sdk[PackagesInfo].as_sdk

def precompiles_wheels(ctx, pyc_collection):
    """Says whether rules_python gives bytecode of its own to a program that has this attribute."""
    is_inherited = pyc_collection == "inherit" and ctx.attr._python[ToolchainPythonInfo].is_precompiling
    return is_inherited or pyc_collection == "include_pyc"

def _as_sdk(ctx, sdks, known, **fields):
    """Packages that are known already, such as a locked SDK's archives, are not read again."""
    found = []
    for sdk in sdks:
        same = [each for each in known if each.root == sdk.root and each.kind in ("archive", "sdk")]
        kept, rest = _present(same, {file: None for file in sdk.files.to_list()})
        found += [relabelled(ctx, each) for each in kept] + ([sdk_package(ctx, sdk.root, rest, **fields)] if rest else [])
    return found

def _of_rules_python(target, ctx, deps, data, links, is_launched):
    bytecode = getattr(target[PyInfo], "direct_pyc_files", depset()).to_list()
    is_precompiled = any(["-packages/" in file.path for file in bytecode])
    python = target[PyRuntimeInfo] if PyRuntimeInfo in target and not is_launched else None
    return collect(
        ctx,
        deps,
        data,
        packages = interpreter_packages(ctx, python) if python else [],
        files = bytecode + (gpu_files_of(python) if python else []),
        is_precompiled = is_precompiled or precompiles_wheels(ctx, getattr(ctx.rule.attr, "pyc_collection", None)),
        links = links,
        python_programs = [] if ctx.rule.kind == "py_library" else [target.label],
    )

def _of_sdk(target, ctx, dependencies, links):
    archive = target[ArchiveInfo] if ArchiveInfo in target else None
    fields = {"name": archive.name, "sdk": archive.sdk, "version": archive.version} if archive else {}
    found = _as_sdk(ctx, [target[GpuSdkInfo]], _inherited(dependencies).own.to_list(), **fields)
    return _info(ctx, dependencies, depset(found), depset(), links, as_sdk = found)

def _covers_outputs(ctx):
    """In `deps`, a cc_library's own shared library is not even built."""
    return ctx.rule.kind != "cc_library"

def _of_library(target, ctx, dependencies, links):
    """Sorts the files that it adds, and leaves it unsettled."""
    inherited = _inherited(dependencies)
    files = _uncovered_outputs(_targets(ctx.rule.attr, ["data"]))
    outputs = target[DefaultInfo].files.to_list() if _covers_outputs(ctx) else []
    if outputs:
        theirs = depset(transitive = [each.target[DefaultInfo].files for each in dependencies])
        is_theirs = {file: None for file in theirs.to_list()}
        files += [file for file in outputs if file not in is_theirs]
    own = depset(packages_among(ctx, depset(files).to_list()), transitive = [inherited.own])
    return _info(
        ctx,
        dependencies,
        own,
        inherited.nested,
        links,
        as_sdk = _as_sdk(ctx, sdks_among(outputs), own.to_list()) if outputs else None,
        covers_outputs = _covers_outputs(ctx),
        is_settled = False,
    )

def _of_other_rule(target, ctx, dependencies, links):
    outputs = [target[DefaultInfo].files] if _covers_outputs(ctx) else []
    kept, rest = _compare(dependencies, _files_of(target) + outputs)
    inherited = _inherited(dependencies)
    own = _only(kept, inherited.own).to_list() + packages_among(ctx, rest)
    as_sdk = _as_sdk(ctx, sdks_among(outputs[0].to_list()), own) if outputs else None
    return _info(ctx, dependencies, depset(own), _only(kept, inherited.nested), links, as_sdk = as_sdk, covers_outputs = bool(outputs))

def _has_entry(target, ctx):
    main = getattr(ctx.rule.attr, "main", None)
    return type(main) == "Target" and EntryInfo in main and main[EntryInfo].target == target.label

def _launched_as(label, info):
    """Returns a list with that program's LaunchedInfo, if it is among these."""
    return [each for each in info.launched.to_list() if each.label == label][-1:]

def _packages(target, ctx):
    if PackagesInfo in target:
        return []
    deps, data = _targets(ctx.rule.attr, _AS_DEPS), _targets(ctx.rule.attr, _AS_DATA)
    links = declared_links(target, ctx)
    has_entry = _has_entry(target, ctx)
    if has_entry:
        # Its plan has sorted all the rest.
        deps, data = [each for each in deps if PackagesInfo in each and _launched_as(target.label, each[PackagesInfo])], []

    # Only the rules of programs and tests have `args`.
    is_library = bool(deps) and not hasattr(ctx.rule.attr, "args")
    if is_of_rules_python(ctx.rule):
        info = _of_rules_python(target, ctx, deps, data, links, has_entry)
    elif has_entry:
        info = collect(ctx, deps, data, links = links)
    elif GpuSdkInfo in target:
        info = _of_sdk(target, ctx, _dependencies(deps, data), links)
    elif is_library:
        info = _of_library(target, ctx, _dependencies(deps, data), links)
    else:
        info = _of_other_rule(target, ctx, _dependencies(deps, data), links)
    return [info] + (_launched_as(target.label, info) if has_entry else [])

packages_aspect = aspect(implementation = _packages, attr_aspects = _AS_DEPS + _AS_DATA, attrs = PACKAGE_ATTRIBUTES)
