"""`gpu-runfiles lock`."""

import contextlib
import dataclasses
import errno
import importlib
import os
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from gpu_runfiles._formats import lockfile
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.lockfile import Archive, Json
from gpu_runfiles._lock import groups, requirements
from gpu_runfiles._lock.addresses import without_conda_token, without_credentials
from gpu_runfiles._lock.gfx import Architectures
from gpu_runfiles._lock.model import Platform, Request, Requirements, Sdk, Source
from gpu_runfiles._lock.progress import say
from gpu_runfiles._lock.upgrade import Upgrade, held_back, moves
from gpu_runfiles._vendors import drift

_IN_BAZEL = "bazel run @gpu_runfiles//:cli --"
#: How the types of each kind's archives start.
_TYPES = {"pypi": "whl", "conda": "conda", "apt": "deb", "redist": "tar", "archive": ""}


def lock(
    file: Path,
    *,
    check: bool,
    with_urls: bool,
    upgrade: Upgrade | None = None,
    output: Path | None = None,
    again: str = "",
) -> None:
    """`again` is the command that brings the lock up to date, if that isn't the command line."""
    output = output or file.with_name(lockfile.NAME)
    program = _IN_BAZEL if "BUILD_WORKING_DIRECTORY" in os.environ else "gpu-runfiles"
    remedy = f"Run: {again or _command_line(program, file, output, with_urls=with_urls)}"
    with _hiding_credentials():
        _Locker(file, output, check, with_urls, upgrade or Upgrade(), remedy).run()


def require_current(file: Path, output: Path, module: str) -> None:
    """Is `lock --check` for a build. `module` names the lock's, unless that is the user's own."""
    with _hiding_credentials():
        archives = (
            each for pins in lockfile.all_pins(lockfile.read(output)) for each in pins["archives"]
        )
        with_urls = any("url" in each for each in archives)
        remedy = f"Run: {_command_line(_IN_BAZEL, file, output, with_urls=with_urls)}"
        if module:
            remedy = f"Update it in the module {module}, or define the SDK in your own lock."
        _Locker(file, output, True, True, Upgrade(), remedy).require_current()


@contextlib.contextmanager
def _hiding_credentials() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(without_credentials(str(error))) from None


class _Locker:
    def __init__(
        self, file: Path, output: Path, check: bool, with_urls: bool, upgrade: Upgrade, remedy: str
    ) -> None:
        self._requirements = requirements.read(file)
        self._lock_file = output
        self._old = lockfile.read(output)
        self._check = check
        self._with_urls = with_urls
        self._upgrade = upgrade
        self._remedy = remedy

    def run(self) -> None:
        _reject_ambiguous_mirrors(self._requirements, with_urls=self._with_urls)
        self._upgrade.require_pinned(self._old)
        if self._check:
            self.require_current()
            say(f"{self._lock_file} is up to date.")
        elif (new := self._lock()) != self._old:
            lockfile.remove_drafts(self._lock_file)
            lockfile.write(self._lock_file, new)
            for line in moves(self._old, new):
                say(line)
            say(f"Wrote {self._lock_file}")
        elif self._upgrade != Upgrade():
            say(f"No pin moved. The versions in gpu.yaml bound what {self._lock_file} can get.")
        else:
            say(f"{self._lock_file} is up to date. For newer versions, add --upgrade.")

    def require_current(self) -> None:
        if self._lock() != self._old:
            raise self._out_of_date(
                "its SDKs, platforms, sources or addresses differ, or it was edited"
            )

    def _lock(self) -> Json:
        sdks = {sdk.name: self._sdk(sdk) for sdk in self._requirements.sdks}
        return {"format": lockfile.FORMAT, "sdks": sdks}

    def _out_of_date(self, reason: str) -> UserError:
        state = f"is out of date: {reason}" if self._lock_file.exists() else "doesn't exist"
        return UserError(f"{self._lock_file} {state}. {self._remedy}")

    def _sdk(self, sdk: Sdk) -> Json:
        platforms = {each.name: self._platform(sdk, each) for each in self._requirements.platforms}
        return ({"gfx": list(sdk.gfx)} if sdk.gfx else {}) | {"platforms": platforms}

    def _platform(self, sdk: Sdk, platform: Platform) -> Json:
        gfx = Architectures(sdk.gfx)
        requests = [Request(sources, platform, gfx) for sources in _batches(sdk.sources)]
        pins = [self._pins(sdk, request) for request in requests]
        locked = [
            (request.sources[0], archive)
            for request, each in zip(requests, pins, strict=True)
            for archive in lockfile.archives_of(each)
        ]
        _reject_repeated_names(locked)
        archives = [archive for _, archive in locked]
        gfx.require_packages(sdk.name, (archive.name for archive in archives))
        versions = {archive.name: archive.version for archive in archives}
        for message, remedy in () if self._check else drift.among(versions):
            say(f"{sdk.name}: warning for {platform.name}: {message} {remedy}")
        whole = [archive.name for source, archive in locked if source.kind == "archive"]
        libraries = groups.libraries(sdk.sources, archives, whole)
        return lockfile.make_platform(pins, libraries, self._old, self._upgrade.everything)

    def _pins(self, sdk: Sdk, request: Request) -> Json:
        """Keeps a source's pins until it changes or is upgraded, so that nothing else moves."""
        summary, platform = _summarise(request), request.platform.name
        for pins in lockfile.all_pins(self._old):
            if lockfile.answers(pins, summary):
                return self._record(summary, self._kept(sdk, request, lockfile.archives_of(pins)))
        if self._check:
            raise self._out_of_date(f"it doesn't match {request.sources[0].where} for {platform}")
        held = self._upgrade.held(self._former(sdk, request)) if self._upgrade.packages else ()
        return self._record(summary, self._resolved(sdk, request, held))

    def _former(self, sdk: Sdk, request: Request) -> list[Archive]:
        """Returns the pins of a source that has changed, though it or its SDK has a new name."""
        wanted = {each.name for each in self._requirements.sdks}
        gone = sorted(self._old["sdks"].keys() - wanted)
        names = [sdk.name] if sdk.name in self._old["sdks"] else gone
        if len(names) > 1:
            raise UserError(
                f"the SDK {sdk.name} may be {' or '.join(names)} renamed, so its pins can't be"
                " held. Lock the new names first, and change their sources afterwards."
            )
        own = {source.name for source in request.sources}
        others = {source.name for source in sdk.sources} - own
        old = lockfile.archives_for(self._old, "".join(names), request.platform.name).values()
        same = [each for each in old if each.source in own]
        kind = request.sources[0].kind
        return same or [
            each for each in old if each.source not in others and each.type.startswith(_TYPES[kind])
        ]

    def _kept(self, sdk: Sdk, request: Request, old: list[Archive]) -> list[Archive]:
        """Returns the pins of a source that hasn't changed."""
        if self._with_urls and not self._check and not self._upgrade.everything:
            old = _with_addresses(old, request)
        if not any(map(self._upgrade.frees, old)):
            return old
        held = {each.name: each for each in self._upgrade.held(old)}
        new = self._resolved(sdk, request, tuple(held.values()))
        for each in new:
            if (version := held.get(each.name, each).version) != each.version:
                raise UserError(
                    f"{request.sources[0].where}: the source no longer has {each.name} {version},"
                    f" so that pin can't stay. Add --upgrade-package {each.name}, or use --upgrade."
                )
        return [held.get(each.name, each) for each in new]

    def _resolved(self, sdk: Sdk, request: Request, held: tuple[Archive, ...]) -> list[Archive]:
        names = dict.fromkeys(source.name for source in request.sources)
        say(f"{sdk.name}: resolving {', '.join(names)} for {request.platform.name}")
        archives = newest = _resolve(request)
        if held:
            try:
                archives = _resolve(dataclasses.replace(request, held=held))
            except UserError as error:
                raise UserError(
                    f"{error}\nIt does resolve when the other pins may move too. Add"
                    " --upgrade-package for each that has to, or use --upgrade."
                ) from None
        say(f"  {len(archives)} archive{'' if len(archives) == 1 else 's'}")
        for line in held_back(archives, newest, self._upgrade):
            say(f"  {line}")
        return archives

    def _record(self, summary: Json, archives: list[Archive]) -> Json:
        url = without_credentials if self._with_urls else lambda _: ""
        public = [dataclasses.replace(each, url=url(each.url)) for each in archives]
        return lockfile.make_pins(summary, public)


def _command_line(program: str, file: Path, output: Path, *, with_urls: bool) -> str:
    elsewhere = [] if output == file.with_name(lockfile.NAME) else [f"--output={output}"]
    words = ["lock", str(file), *elsewhere, *([] if with_urls else ["--no-urls"])]
    return f"{program} {shlex.join(words)}"


def _batches(sources: Sequence[Source]) -> list[tuple[Source, ...]]:
    """Returns each source alone, but the apt sources together in the place of the first."""
    apt = tuple(source for source in sources if source.kind == "apt")
    return list(dict.fromkeys(apt if source in apt else (source,) for source in sources))


def _summarise(request: Request) -> Json:
    first, *others = map(_describe, request.sources)
    summary: Json = {"platform": request.platform.name, "source": first}
    summary |= {"others": others, "gfx": request.gfx.wanted}
    return {key: value for key, value in summary.items() if value}


def _describe(source: Source) -> Json:
    fields = dataclasses.asdict(source) | {"channel": without_conda_token(source.channel)}
    return {
        key: without_credentials(value) if isinstance(value, str) else value
        for key, value in fields.items()
        if value and key != "where"
    }


def _resolve(request: Request) -> list[Archive]:
    source = request.sources[0]
    resolver = importlib.import_module(f"gpu_runfiles._lock.sources.{source.kind}")
    try:
        archives: list[Archive] = resolver.resolve(request)
        # A source may be all for other architectures.
        if not archives and any(each.exclude for each in request.sources):
            raise UserError("`exclude` leaves nothing of this source. Exclude less.")
    except UserError as error:
        # pip and rattler report it as any other failure to read an index.
        if (full := os.strerror(errno.ENOSPC)) in str(error):
            raise UserError(
                f"{full} in {tempfile.gettempdir()}. Free some, or set TMPDIR to another folder."
            ) from None
        raise UserError(f"{source.where}: {error}") from None
    return archives


def _with_addresses(archives: list[Archive], request: Request) -> list[Archive]:
    """Finds the addresses that an earlier --no-urls left out, at the versions that are pinned."""
    source = request.sources[0]
    if not archives or any(archive.url for archive in archives):
        return archives
    if source.kind != "pypi":
        sources = {each.name: each for each in request.sources}
        return [
            dataclasses.replace(each, url=_url(sources[each.source], each)) for each in archives
        ]
    # A wheel's address can't be told from a mirror.
    if source.mirror:
        return archives
    say(f"Finding the addresses of {source.name} for {request.platform.name}")
    pinned = tuple(f"{archive.name}=={archive.version}" for archive in archives)
    exact = dataclasses.replace(source, packages=pinned)
    return _resolve(dataclasses.replace(request, sources=(exact,)))


def _url(source: Source, archive: Archive) -> str:
    if source.kind == "conda":
        # rattler is slow to load.
        from gpu_runfiles._lock.sources.conda_settings import channel_address

        return without_conda_token(f"{channel_address(source.channel)}/{archive.path}")
    return source.url if source.kind == "archive" else source.recorded_url(archive.path)


def _reject_repeated_names(locked: Sequence[tuple[Source, Archive]]) -> None:
    first: dict[str, Source] = {}
    for source, archive in locked:
        if archive.name in first:
            raise UserError(
                f"{source.where}: this source and the one at {first[archive.name].where} both"
                f" bring {archive.name}, and an SDK can hold only one. Remove it from one of them,"
                " or `exclude` it there."
            )
        first[archive.name] = source


def _reject_ambiguous_mirrors(wanted: Requirements, *, with_urls: bool) -> None:
    first: dict[str, Source] = {}
    for source in (source for sdk in wanted.sdks for source in sdk.sources):
        other = first.setdefault(source.mirror_variable, source)
        needs_mirror = any(each.kind != "pypi" and not each.folder for each in (source, other))
        if other.folder != source.folder and (source.mirror or needs_mirror or not with_urls):
            raise UserError(
                f"{source.where}: this source and the one at {other.where} have different"
                f" addresses, and {source.mirror_variable} can stand for only one."
                " Give one of them another `name`."
            )
