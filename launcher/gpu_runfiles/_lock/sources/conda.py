"""The `conda` source."""

import asyncio
import tempfile
from pathlib import Path

import rattler
from rattler import exceptions

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock.addresses import without_conda_token
from gpu_runfiles._lock.document import suggest
from gpu_runfiles._lock.model import Request, Source, select
from gpu_runfiles._lock.sources.conda_settings import channel_address

# The lock must not depend on the machine that writes it. 2.28 is what PyTorch's wheels need.
_ASSUMED_HOST = {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"}


def resolve(request: Request) -> list[Archive]:
    (source,) = request.sources
    try:
        specs = [rattler.MatchSpec(package) for package in source.packages]
    except exceptions.InvalidMatchSpecError as error:
        raise UserError(f"{error}. Write a package as NAME or NAME=VERSION.") from None
    channel = channel_address(source.channel)
    try:
        records = asyncio.run(_solve(source.mirror or channel, specs, request))
    except UserError as error:
        raise UserError(without_conda_token(str(error))) from None
    archives = [_archive(record, source, channel) for record in records]
    return select(archives, map(_name, specs), source.exclude, request.gfx)


def _name(spec: rattler.MatchSpec) -> str:
    return str(spec.name.normalized)


def _exact_spec(archive: Archive) -> str:
    """Builds of one version differ in what they need, so the build is held too."""
    build = archive.path.rpartition("-")[2].removesuffix(".conda").removesuffix(".tar.bz2")
    return f"{archive.name} =={archive.version} {build}"


async def _solve(
    address: str, specs: list[rattler.MatchSpec], request: Request
) -> list[rattler.RepoDataRecord]:
    platform, held = request.platform, [_exact_spec(archive) for archive in request.held]
    subdirs = [rattler.Subdir(platform.conda), rattler.Subdir("noarch")]
    build = rattler.BuildString("0")
    host = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
        for name, version in _ASSUMED_HOST.items()
    ]
    with tempfile.TemporaryDirectory() as cache:
        client = rattler.Client.default_client(timeout=60)
        gateway = rattler.Gateway(cache_dir=Path(cache), client=client)
        try:
            known = {name.normalized for name in await gateway.names([address], subdirs)}
            for name in map(_name, specs):
                if name not in known:
                    raise UserError(
                        f"{address} has no package {name} for {platform.name}."
                        f"{suggest(name, known) or ' Check its name.'}"
                    )
            return await rattler.solve(
                [address], specs, gateway, subdirs, virtual_packages=host, constraints=held
            )
        except exceptions.SolverError as error:
            raise UserError(f"{error}\nAsk for versions that {address} has.") from None
        except (exceptions.GatewayError, exceptions.InvalidChannelError) as error:
            raise UserError(f"can't read the channel {address}: {error}\nCheck it.") from None


def _archive(record: rattler.RepoDataRecord, source: Source, channel: str) -> Archive:
    if record.sha256 is None:
        raise UserError(f"the channel has no SHA-256 for {record.file_name}. Index it again.")
    path = f"{record.subdir}/{record.file_name}"
    return Archive(
        name=record.name.normalized,
        version=str(record.version),
        source=source.name,
        type="conda" if path.endswith(".conda") else "conda.tar.bz2",
        path=path,
        sha256=record.sha256.hex(),
        url=without_conda_token(f"{channel}/{path}"),
        license=record.license or "",
        depends=tuple(_name(rattler.MatchSpec(spec)) for spec in record.depends),
    )
