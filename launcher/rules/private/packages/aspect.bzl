"""The aspect that finds each of a program's packages once, on the target that has its files."""

load("@bazel_skylib//lib:structs.bzl", "structs")
load("@rules_python//python:defs.bzl", "PyInfo", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:names.bzl", "is_gpu_library")
load("//launcher/rules/private:unofficial.bzl", "declared_links", "is_of_rules_python")
load(":bytecode.bzl", "PACKAGE_ATTRIBUTES", "ToolchainPythonInfo")
load(":merge.bzl", "merge_wheels")
load(":package.bzl", "interpreter_packages", "packages_among", "relabelled", "sdk_package")
load(":providers.bzl", "ArchiveInfo", "GpuSdkInfo", "LaunchedInfo", "PackagesInfo")
load(":sdk.bzl", "sdks_among")

visibility("//...")

# Targets in the first bring their runfiles. Those in the second bring their outputs too.
_AS_DEPS = ["binary", "deps", "dynamic_deps", "exports", "implementation_deps", "program", "runtime_deps", "venv"]
_AS_DATA = ["srcs", "data"]

def _targets(attributes, names):
    values = [getattr(attributes, name, []) for name in names]
    return [each for value in values for each in (value if type(value) == "list" else [value]) if type(each) == "Target"]

def _inherit(deps, data):
    infos = [(each[PackagesInfo], are_data and LaunchedInfo in each) for targets, are_data in ((deps, False), (data, True)) for each in targets if PackagesInfo in each]
    return struct(
        dependencies = [(each.label, each[PackagesInfo]) for each in deps + data if PackagesInfo in each and each[PackagesInfo].own],
        infos = [info for info, _ in infos],
        own = depset(transitive = [info.own for info, is_nested in infos if not is_nested]),
        nested = depset(transitive = [each for info, is_nested in infos for each in ([info.own] if is_nested else []) + [info.nested]]),
    )

def _info(ctx, inherited, own, nested, links = [], as_sdk = None, covers_outputs = True, is_precompiled = False):
    return PackagesInfo(
        as_sdk = as_sdk,
        covers_outputs = covers_outputs,
        declared_links = depset(links, transitive = [info.declared_links for info in inherited.infos]),
        dependencies = inherited.dependencies,
        is_precompiled = is_precompiled or any([info.is_precompiled for info in inherited.infos]),
        merges = merge_wheels(ctx, own, [merge for info in inherited.infos for merge in info.merges]),
        nested = nested,
        own = own,
        plans = depset(transitive = [info.plans for info in inherited.infos]),
    )

def collect(ctx, deps, data, packages = [], files = [], links = [], is_precompiled = False):
    """Collects for a target that passes on all of its dependencies' runfiles. It flattens none.

    Args:
      ctx: The context of the rule, or of the aspect on it.
      deps: The targets whose runfiles it has.
      data: The targets whose outputs it has too.
      packages: Others that it has, which come first.
      files: Its other runfiles.
      links: Those of its outputs that are declared links.
      is_precompiled: Whether it adds bytecode for wheels.

    Returns:
      Its PackagesInfo.
    """
    inherited = _inherit(deps, data)
    outputs = [each[DefaultInfo].files for each in data if not (PackagesInfo in each and each[PackagesInfo].covers_outputs)]
    found = packages_among(ctx, depset(files, transitive = outputs).to_list())
    return _info(ctx, inherited, depset(found, transitive = [depset(packages), inherited.own]), inherited.nested, links, is_precompiled = is_precompiled)

def with_packages(info, first, last, sdks, plan):
    """Returns a PackagesInfo with a plan, and more packages of its own. The first are those of the targets `sdks`."""
    return PackagesInfo(**(structs.to_dict(info) | {
        "declared_links": depset(transitive = [info.declared_links] + [each[PackagesInfo].declared_links for each in sdks]),
        "own": depset(last, transitive = [depset(first), info.own]),
        "plans": depset([plan], transitive = [info.plans]),
    }))

def packages_of_sdk(ctx, sdk):
    """Returns the packages of a target that is given as an SDK."""
    if sdk[PackagesInfo].as_sdk == None:
        fail("%s: %s is a library or a program, and no SDK. Put it in `deps` or `data`, or make a gpu_sdk of its files." % (title(ctx.label), title(sdk.label)))
    return sdk[PackagesInfo].as_sdk

def _present(packages, files):
    """Returns the packages that are among the keys of `files`, and the files that none of them has."""
    kept = [each for each in packages if all([file in files for file in (each.scanned or each.files).to_list()])]
    claimed = {file: None for each in kept for file in each.files.to_list()}
    return kept, [file for file in files if file not in claimed]

def _as_sdk(ctx, sdks, known, **fields):
    """Packages that are known already, such as a locked SDK's archives, are not read again."""
    found = []
    for sdk in sdks:
        same = [each for each in known if each.root == sdk.root and each.kind in ("archive", "sdk")]
        kept, rest = _present(same, {file: None for file in sdk.files.to_list()})
        found += [relabelled(ctx, each) for each in kept] + ([sdk_package(ctx, sdk.root, rest, **fields)] if rest else [])
    return found

def _search(target, ctx, inherited, links):
    """Any other rule may drop a dependency's files or add its own, so its runfiles decide."""
    default = target[DefaultInfo]

    # In `deps`, a cc_library's own shared library is not even built.
    covers_outputs = ctx.rule.kind != "cc_library"
    parts = [each.files for each in (default.default_runfiles, default.data_runfiles) if each]
    files = {file: None for part in parts + ([default.files] if covers_outputs else []) for file in part.to_list()}
    own, nested = inherited.own.to_list(), inherited.nested.to_list()
    kept, rest = _present(own + nested, files)
    kept = {each: None for each in kept}
    own = [each for each in own if each in kept] + packages_among(ctx, rest)
    as_sdk = _as_sdk(ctx, sdks_among(default.files.to_list()), own) if covers_outputs else None
    return _info(ctx, inherited, depset(own), depset([each for each in nested if each in kept]), links, as_sdk, covers_outputs)

def _interpreters_gpu_files(target):
    """An interpreter that is a whole environment may have GPU libraries installed in it."""
    files = (target[PyRuntimeInfo].files or depset()).to_list() if PyRuntimeInfo in target else []
    return files if [file for file in files if ".so" in file.basename and is_gpu_library(file.basename)] else []

def _precompiles_wheels(ctx, bytecode):
    collection = getattr(ctx.rule.attr, "pyc_collection", None)
    is_asked = collection == "include_pyc" or collection == "inherit" and ctx.attr._python[ToolchainPythonInfo].is_precompiling
    return is_asked or any(["-packages/" in file.path for file in bytecode])

def _packages(target, ctx):
    if PackagesInfo in target:
        return []
    deps, data = _targets(ctx.rule.attr, _AS_DEPS), _targets(ctx.rule.attr, _AS_DATA)
    links = declared_links(target, ctx)
    if is_of_rules_python(ctx.rule):
        interpreter = interpreter_packages(ctx, target[PyRuntimeInfo]) if PyRuntimeInfo in target else []
        bytecode = getattr(target[PyInfo], "direct_pyc_files", depset()).to_list()
        return [collect(ctx, deps, data, interpreter, files = bytecode + _interpreters_gpu_files(target), links = links, is_precompiled = _precompiles_wheels(ctx, bytecode))]
    inherited = _inherit(deps, data)
    if GpuSdkInfo not in target:
        return [_search(target, ctx, inherited, links)]
    archive = target[ArchiveInfo] if ArchiveInfo in target else None
    fields = {"name": archive.name, "sdk": archive.sdk, "version": archive.version} if archive else {}
    found = _as_sdk(ctx, [target[GpuSdkInfo]], inherited.own.to_list(), **fields)
    return [_info(ctx, inherited, depset(found), depset(), links, found)]

packages_aspect = aspect(implementation = _packages, attr_aspects = _AS_DEPS + _AS_DATA, attrs = PACKAGE_ATTRIBUTES)
