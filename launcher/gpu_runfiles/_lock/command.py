"""`gpu-runfiles lock`."""

import dataclasses
import importlib
import sys
from pathlib import Path

from gpu_runfiles._errors import UserError
from gpu_runfiles._lock import lockfile, wishes
from gpu_runfiles._lock.addresses import without_credentials
from gpu_runfiles._lock.lockfile import Json
from gpu_runfiles._lock.model import Archive, Platform, Sdk, Source, Wishes


def lock(file: Path, *, check: bool, with_urls: bool) -> None:
    try:
        _Locker(file, check=check, with_urls=with_urls).run()
    except UserError as error:
        raise UserError(without_credentials(str(error))) from None


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class _Locker:
    def __init__(self, file: Path, *, check: bool, with_urls: bool) -> None:
        self._wishes = wishes.read(file)
        self._file = file
        self._lock_file = file.with_name(lockfile.NAME)
        self._old = lockfile.read(self._lock_file)
        self._check = check
        self._with_urls = with_urls

    def run(self) -> None:
        _reject_ambiguous_mirrors(self._wishes, with_urls=self._with_urls)
        sdks = {sdk.name: self._sdk(sdk) for sdk in self._wishes.sdks}
        new = {"format": lockfile.FORMAT, "sdks": sdks}
        if new == self._old and self._lock_file.exists():
            _say(f"{self._lock_file} is up to date. For newer versions, delete it and lock again.")
        elif self._check:
            raise self._out_of_date("it has an SDK, a platform, a source or an address too many")
        else:
            lockfile.write(self._lock_file, new)
            _say(f"Wrote {self._lock_file}")

    def _out_of_date(self, reason: str) -> UserError:
        state = f"is out of date: {reason}" if self._lock_file.exists() else "doesn't exist"
        flags = "" if self._with_urls else " --no-urls"
        return UserError(f"{self._lock_file} {state}. Run: gpu-runfiles lock {self._file}{flags}")

    def _sdk(self, sdk: Sdk) -> Json:
        platforms = {}
        for platform in self._wishes.platforms:
            pins = [self._pins(sdk, source, platform) for source in sdk.sources]
            platforms[platform.name] = {"pins": pins}
        return {"platforms": platforms}

    def _pins(self, sdk: Sdk, source: Source, platform: Platform) -> Json:
        """Keeps a source's pins until it changes, so that one edit moves nothing else."""
        request = {"platform": platform.name, "source": _describe(source)}
        for pins in lockfile.all_pins(self._old):
            if lockfile.answers(pins, request):
                archives = lockfile.archives_of(pins)
                if self._with_urls and not self._check:
                    archives = _with_addresses(archives, source, platform)
                return lockfile.make_pins(request, archives, with_urls=self._with_urls)
        if self._check:
            raise self._out_of_date(f"it doesn't match {source.where} for {platform.name}")
        _say(f"{sdk.name}: resolving {source.name} for {platform.name}")
        archives = _resolve(source, platform)
        _say(f"  {len(archives)} archive{'' if len(archives) == 1 else 's'}")
        return lockfile.make_pins(request, archives, with_urls=self._with_urls)


def _describe(source: Source) -> Json:
    fields = dataclasses.asdict(source)
    return {
        key: without_credentials(value) if isinstance(value, str) else value
        for key, value in fields.items()
        if value and key != "where"
    }


def _resolve(source: Source, platform: Platform) -> list[Archive]:
    resolver = importlib.import_module(f"gpu_runfiles._lock.{source.kind}")
    try:
        archives: list[Archive] = resolver.resolve(source, platform)
        if not archives:
            raise UserError("`exclude` leaves nothing of this source. Exclude less.")
    except UserError as error:
        raise UserError(f"{source.where}: {error}") from None
    return archives


def _with_addresses(archives: list[Archive], source: Source, platform: Platform) -> list[Archive]:
    """Finds the addresses that an earlier --no-urls left out, at the versions that are pinned."""
    # A wheel's address can't be told from a mirror.
    if any(archive.url for archive in archives) or (source.kind == "pypi" and source.mirror):
        return archives
    _say(f"Finding the addresses of {source.name} for {platform.name}")
    pinned = tuple(f"{archive.name}=={archive.version}" for archive in archives)
    return _resolve(dataclasses.replace(source, packages=pinned), platform)


def _reject_ambiguous_mirrors(wanted: Wishes, *, with_urls: bool) -> None:
    first: dict[str, Source] = {}
    for source in (source for sdk in wanted.sdks for source in sdk.sources):
        other = first.setdefault(source.mirror_variable, source)
        differs = (other.url, other.channel) != (source.url, source.channel)
        if differs and (source.mirror or not with_urls):
            raise UserError(
                f"{source.where}: this source and the one at {other.where} have different"
                f" addresses, and {source.mirror_variable} can stand for only one."
                " Give one of them another `name`."
            )
