"""The `apt` source. An SDK's apt sources are resolved together, as on a machine that has all."""

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock import files
from gpu_runfiles._lock.document import suggest
from gpu_runfiles._lock.model import Request, report_idle_exclusions
from gpu_runfiles._lock.progress import say
from gpu_runfiles._lock.sources.apt import host, index
from gpu_runfiles._lock.sources.apt.catalog import Catalog
from gpu_runfiles._lock.sources.apt.relations import parse_requirement
from gpu_runfiles._lock.sources.apt.resolver import Resolver


def resolve(request: Request) -> list[Archive]:
    sources, platform = request.sources, request.platform
    requirements = sorted(
        {parse_requirement(text) for source in sources for text in source.packages}
    )
    for name, _, _ in requirements:
        if host.is_bound_to_host(name) or host.is_for_wsl(name):
            raise UserError(f"{name} has to match the machine, so no SDK can hold it. Remove it.")
    packages = [package for source in sources for package in index.read(source, platform)]
    catalog = Catalog(sources, _at_held_versions(packages, request.held))
    for name, _, _ in requirements:
        if not catalog.versions(name):
            hint = suggest(name, catalog.names) or " Check its name, and `components`."
            raise UserError(f"no apt source has a package {name} for {platform.name}.{hint}")
    exclude = {name for source in sources for name in source.exclude}
    choice = Resolver(catalog, exclude, request.gfx).choose(requirements)
    report_idle_exclusions(exclude, choice.needed)
    for name, by in sorted(choice.absent.items()):
        say(f"  No source has {name}, which {by} needs. It is left to the host.")
    return [_archive(package, choice.depends[name]) for name, package in choice.packages.items()]


def _at_held_versions(
    packages: list[index.Package], held: tuple[Archive, ...]
) -> list[index.Package]:
    """A held version that has gone rules nothing out, or its package would be left to the host."""
    offered = {(package.name, package.version) for package in packages}
    versions = {each.name: each.version for each in held if (each.name, each.version) in offered}
    return [each for each in packages if versions.get(each.name, each.version) == each.version]


def _archive(package: index.Package, depends: list[str]) -> Archive:
    path = files.url_path(package.file)
    return Archive(
        name=package.name,
        version=package.version,
        source=package.source.name,
        type="deb",
        path=path,
        sha256=files.checked_sha256(package.sha256, path),
        url=package.source.recorded_url(path),
        depends=tuple(depends),
    )
