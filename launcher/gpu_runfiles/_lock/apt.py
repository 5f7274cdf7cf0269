"""The `apt` source. An SDK's apt sources are resolved together, as on a machine that has all."""

from gpu_runfiles._errors import UserError
from gpu_runfiles._lock import apt_host, apt_index, files
from gpu_runfiles._lock.apt_catalog import Catalog
from gpu_runfiles._lock.apt_relations import parse_wish
from gpu_runfiles._lock.apt_walk import Walk
from gpu_runfiles._lock.document import suggest
from gpu_runfiles._lock.model import Archive, Request, report_idle_exclusions
from gpu_runfiles._lock.progress import say


def resolve(request: Request) -> list[Archive]:
    sources, platform = request.sources, request.platform
    wishes = sorted({parse_wish(text) for source in sources for text in source.packages})
    for name, _, _ in wishes:
        if apt_host.is_bound_to_host(name) or apt_host.is_for_wsl(name):
            raise UserError(f"{name} has to match the machine, so no SDK can hold it. Remove it.")
    catalog = Catalog(
        sources, (package for source in sources for package in apt_index.read(source, platform))
    )
    for name, _, _ in wishes:
        if not catalog.versions(name):
            hint = suggest(name, catalog.names) or " Check its name, and `components`."
            raise UserError(f"no apt source has a package {name} for {platform.name}.{hint}")
    exclude = {name for source in sources for name in source.exclude}
    choice = Walk(catalog, exclude, request.gfx).choose(wishes)
    report_idle_exclusions(exclude, choice.needed)
    for name, by in sorted(choice.absent.items()):
        say(f"  No source has {name}, which {by} needs. It is left to the host.")
    return [_archive(package, choice.depends[name]) for name, package in choice.packages.items()]


def _archive(package: apt_index.Package, depends: list[str]) -> Archive:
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
