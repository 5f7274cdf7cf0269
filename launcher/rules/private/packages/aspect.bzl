"""The aspect that finds each of a program's packages once, on the target that has its files.

rules_python's rules pass on all of their dependencies' runfiles, so for them it flattens nothing.
Any other rule may drop files or add its own, so its runfiles decide. Flattening those of each
library in a chain would take quadratic time. So such a library stays *unsettled*, and the first
target above it that is no such library does that once.
"""

load("@rules_python//python:defs.bzl", "PyInfo", "PyRuntimeInfo")
load("//launcher/rules/private:files.bzl", "title")
load("//launcher/rules/private:rules_python.bzl", "is_of_rules_python")
load("//launcher/rules/private:unofficial.bzl", "declared_links")
load(":bytecode.bzl", "PACKAGE_ATTRIBUTES", "ToolchainPythonInfo", "gpu_files_of")
load(":collect.bzl", "collect", "packages_info", "uncovered_outputs")
load(":dependencies.bzl", "compare", "inherited_from", "only", "present", "runfiles_of", "with_packages")
load(":package.bzl", "interpreter_packages", "packages_among", "relabelled", "sdk_package")
load(":providers.bzl", "ArchiveInfo", "EntryInfo", "GpuSdkInfo", "PackagesInfo")
load(":sdk.bzl", "sdks_among")

visibility("//...")

# Targets in the first bring their runfiles. Those in the second bring their outputs too.
_AS_DEPS = ["binary", "deps", "dynamic_deps", "exports", "implementation_deps", "program", "runtime_deps", "venv"]
_AS_DATA = ["srcs", "data"]

def _targets(attributes, names):
    found = []
    for name in names:
        value = getattr(attributes, name, [])
        values = value if type(value) == "list" else [value]

        # All that one attribute lists is of one type, and a wheel lists each of its files.
        if values and type(values[0]) == "Target":
            found += values
    return found

def packages_of_sdk(ctx, sdk):
    """Returns the packages of a target that is given as an SDK.

    Args:
      ctx: The context of the rule that is given it.
      sdk: The target.

    Returns:
      A list of PackageInfo.
    """
    if sdk[PackagesInfo].as_sdk == None:
        remedy = "Put it in `deps` or `data`, or make a gpu_sdk of its files."
        fail("%s: %s is a library or a program, and no SDK. %s" % (title(ctx.label), title(sdk.label), remedy))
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
        kept, rest = present(same, {file: None for file in sdk.files.to_list()})
        found += [relabelled(ctx, each) for each in kept]
        if rest:
            found.append(sdk_package(ctx, sdk.root, rest, **fields))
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
        files = bytecode + (gpu_files_of(ctx, python) if python else []),
        is_precompiled = is_precompiled or precompiles_wheels(ctx, getattr(ctx.rule.attr, "pyc_collection", None)),
        links = links,
        python_programs = [] if ctx.rule.kind == "py_library" else [target.label],
    )

def _of_sdk(target, ctx, dependencies, links):
    archive = target[ArchiveInfo] if ArchiveInfo in target else None
    fields = {"name": archive.name, "sdk": archive.sdk, "version": archive.version} if archive else {}
    found = _as_sdk(ctx, [target[GpuSdkInfo]], inherited_from(dependencies).own.to_list(), **fields)
    return packages_info(ctx, dependencies, depset(found), depset(), links, as_sdk = found)

def _covers_outputs(ctx):
    """In `deps`, a cc_library's own shared library is not even built."""
    return ctx.rule.kind != "cc_library"

def _of_library(target, ctx, dependencies, links):
    """Sorts the files that it adds, and leaves it unsettled."""
    inherited = inherited_from(dependencies)
    files = uncovered_outputs(_targets(ctx.rule.attr, ["data"]))
    outputs = target[DefaultInfo].files.to_list() if _covers_outputs(ctx) else []
    if outputs:
        theirs = depset(transitive = [each.target[DefaultInfo].files for each in dependencies])
        is_theirs = {file: None for file in theirs.to_list()}
        files += [file for file in outputs if file not in is_theirs]
    own = depset(packages_among(ctx, depset(files).to_list()), transitive = [inherited.own])
    return packages_info(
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
    kept, rest = compare(dependencies, runfiles_of(target) + outputs)
    inherited = inherited_from(dependencies)
    own = only(kept, inherited.own).to_list() + packages_among(ctx, rest)
    as_sdk = _as_sdk(ctx, sdks_among(outputs[0].to_list()), own) if outputs else None
    return packages_info(
        ctx,
        dependencies,
        depset(own),
        only(kept, inherited.nested),
        links,
        as_sdk = as_sdk,
        covers_outputs = bool(outputs),
    )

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
        deps = [each for each in deps if PackagesInfo in each and _launched_as(target.label, each[PackagesInfo])]
        data = []

    # Only the rules of programs and tests have `args`.
    is_library = bool(deps) and not hasattr(ctx.rule.attr, "args")
    if is_of_rules_python(ctx.rule):
        info = _of_rules_python(target, ctx, deps, data, links, has_entry)
    elif has_entry:
        info = collect(ctx, deps, data, links = links)
    elif GpuSdkInfo in target:
        info = _of_sdk(target, ctx, with_packages(deps, data), links)
    elif is_library:
        info = _of_library(target, ctx, with_packages(deps, data), links)
    else:
        info = _of_other_rule(target, ctx, with_packages(deps, data), links)
    return [info] + (_launched_as(target.label, info) if has_entry else [])

packages_aspect = aspect(implementation = _packages, attr_aspects = _AS_DEPS + _AS_DATA, attrs = PACKAGE_ATTRIBUTES)
