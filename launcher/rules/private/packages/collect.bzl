"""Makes a target's PackagesInfo from its dependencies' and from its own files."""

load(":dependencies.bzl", "changed", "inherited_from", "settle", "with_packages")
load(":merge.bzl", "merge_wheels")
load(":package.bzl", "packages_among")
load(":providers.bzl", "PackagesInfo")

visibility("//...")

def packages_info(ctx, dependencies, own, nested, links = [], python_programs = [], merges = None, **fields):
    """Makes the provider.

    Args:
      ctx: The context of the rule, or of the aspect on it.
      dependencies: What `with_packages` has returned.
      own: As for the provider.
      nested: The same.
      links: The target's own declared links.
      python_programs: Its label in a list, if it is one.
      merges: Its merges, if those are known already.
      **fields: Other fields, where they differ from a program's.

    Returns:
      A PackagesInfo.
    """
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

def uncovered_outputs(data):
    """Returns the files of these targets that are in no package yet, such as source files."""
    uncovered = [each for each in data if not (PackagesInfo in each and each[PackagesInfo].covers_outputs)]
    return depset(transitive = [each[DefaultInfo].files for each in uncovered]).to_list()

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
    given = with_packages(deps, data)
    was_settled = all([each.info.is_settled for each in given])
    dependencies, unclaimed = settle(given)
    inherited = inherited_from(dependencies)
    outputs, others = uncovered_outputs(data), files + unclaimed
    found = packages_among(ctx, depset(others + outputs).to_list() if others else outputs)
    own = depset(found, transitive = [depset(packages), inherited.own])

    # Most programs and libraries get all of their wheels from one dependency.
    sources = [each for each in dependencies if each.info.own and not each.is_nested]
    adds_wheels = any([each.scan for each in found + packages])
    merges = sources[0].info.merges if len(sources) == 1 and was_settled and not adds_wheels else None
    return packages_info(ctx, dependencies, own, inherited.nested, merges = merges, **fields)

def with_launcher(info, first, last, sdks, plan, launched):
    """Returns a program's PackagesInfo, with more packages. The first are those of the targets `sdks`."""
    links = [each[PackagesInfo].declared_links for each in sdks]
    return changed(info, {
        "declared_links": depset(transitive = [info.declared_links] + links),
        "launched": depset([launched], transitive = [info.launched]),
        "own": depset(last, transitive = [depset(first), info.own]),
        "plans": depset([plan], transitive = [info.plans]),
    })
