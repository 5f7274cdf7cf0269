"""Reads the packages of a target's dependencies, and compares them with the files that are really there."""

load("@bazel_skylib//lib:structs.bzl", "structs")
load(":providers.bzl", "LaunchedInfo", "PackagesInfo")

visibility("//...")

def with_packages(deps, data):
    """Returns each one that has packages as its `target`, its `info`, and whether it `is_nested`."""
    found = [
        struct(target = each, info = each[PackagesInfo], is_nested = False)
        for each in deps
        if PackagesInfo in each
    ]
    return found + [
        struct(target = each, info = each[PackagesInfo], is_nested = LaunchedInfo in each)
        for each in data
        if PackagesInfo in each
    ]

def inherited_from(dependencies):
    """Gathers all that some dependencies have.

    Args:
      dependencies: What `with_packages` has returned.

    Returns:
      The depsets `own` and `nested`.
    """
    own = [each.info.own for each in dependencies if not each.is_nested]
    nested = []
    for each in dependencies:
        nested += [each.info.own, each.info.nested] if each.is_nested else [each.info.nested]
    return struct(own = depset(transitive = own), nested = depset(transitive = nested))

def runfiles_of(target):
    """Returns depsets of all that a target may bring into a program."""
    default = target[DefaultInfo]
    return [each.files for each in (default.default_runfiles, default.data_runfiles) if each]

def _is_among(package, files):
    return all([file in files for file in (package.scanned or package.files).to_list()])

def present(packages, files):
    """Returns the packages that are among the keys of `files`, and the files that none of them has."""
    kept = [each for each in packages if _is_among(each, files)]
    claimed = {file: None for each in kept for file in each.files.to_list()}
    return kept, [file for file in files if file not in claimed]

def compare(dependencies, depsets):
    """Compares the packages of these dependencies with the files that are really there.

    Args:
      dependencies: What `with_packages` has returned.
      depsets: Those files.

    Returns:
      The packages that are there, as the keys of a dict, and a list of the files that none has.
    """
    inherited = inherited_from(dependencies)
    files = {file: None for file in depset(transitive = depsets).to_list()}
    kept, rest = present(inherited.own.to_list() + inherited.nested.to_list(), files)

    # The links in such a program's virtual environment have the names of its wheels' files.
    programs = depset(transitive = [each.info.python_programs for each in dependencies])
    is_program = {label: None for label in programs.to_list()}

    # A plan's folders would pass for tree artifacts that may hold wheels.
    plans = depset(transitive = [each.info.plans for each in dependencies])
    is_planned = {file: None for plan in plans.to_list() for _, file in plan.outputs}
    others = [file for file in rest if file.owner not in is_program and file not in is_planned]
    return {each: None for each in kept}, others

def only(kept, packages):
    return depset([each for each in packages.to_list() if each in kept])

def settle(dependencies):
    """Compares the unsettled dependencies with their runfiles.

    Args:
      dependencies: What `with_packages` has returned.

    Returns:
      The same with only those packages that they really have, and a list of their other files.
    """
    unsettled = [each for each in dependencies if not each.info.is_settled]
    if not unsettled:
        return dependencies, []
    depsets = [files for each in unsettled for files in runfiles_of(each.target)]
    outputs = [each.target[DefaultInfo].files for each in unsettled if each.info.covers_outputs]
    kept, rest = compare(unsettled, depsets + outputs)

    def settled(each):
        fields = {"nested": only(kept, each.info.nested), "own": only(kept, each.info.own)}
        return struct(target = each.target, info = changed(each.info, fields), is_nested = each.is_nested)

    return [each if each.info.is_settled else settled(each) for each in dependencies], rest

def changed(info, fields):
    return PackagesInfo(**(structs.to_dict(info) | fields))
