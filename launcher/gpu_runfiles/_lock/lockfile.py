"""Reads and writes gpu.lock.json. docs/reference.md describes the format."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gpu_runfiles._errors import UserError
from gpu_runfiles._lock.addresses import without_credentials
from gpu_runfiles._lock.model import Archive

FORMAT = 1
NAME = "gpu.lock.json"

Json = dict[str, Any]


def read(file: Path) -> Json:
    """Returns the lock, or an empty one if there is none."""
    try:
        lock: Json = json.loads(file.read_bytes())
        if lock["format"] > FORMAT:
            raise UserError(
                f"{file} has format {lock['format']}, and this gpu_runfiles knows formats up to"
                f" {FORMAT}. Upgrade gpu_runfiles."
            )
        for pins in all_pins(lock):
            archives_of(pins)
    except FileNotFoundError:
        return {"format": FORMAT, "sdks": {}}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(
            f"{file} is damaged ({type(error).__name__}: {error}). Restore it from version"
            " control, or delete it and run lock again."
        ) from None
    return lock


def all_pins(lock: Json) -> list[Json]:
    return [
        pins
        for sdk in lock["sdks"].values()
        for platform in sdk["platforms"].values()
        for pins in platform["pins"]
    ]


def archives_of(pins: Json) -> list[Archive]:
    return [
        Archive(**{**archive, "depends": tuple(archive.get("depends", ()))})
        for archive in pins["archives"]
    ]


def make_pins(request: Json, archives: Iterable[Archive], *, with_urls: bool) -> Json:
    """Returns the lock's record of what `request` resolved to."""
    ordered = sorted(archives, key=lambda archive: archive.name)
    names = {archive.name for archive in ordered}
    records = []
    for archive in ordered:
        record = dataclasses.asdict(archive)
        record["depends"] = sorted(names.intersection(archive.depends) - {archive.name})
        record["url"] = without_credentials(archive.url) if with_urls else ""
        records.append({key: value for key, value in record.items() if value})
    return {"digest": _digest(request, records), "archives": records}


def answers(pins: Json, request: Json) -> bool:
    """Whether `pins` were made for this very request, and not edited since."""
    return bool(pins.get("digest") == _digest(request, pins["archives"]))


def _digest(request: Json, records: Sequence[Json]) -> str:
    without_urls = [{**record, "url": None} for record in records]
    text = json.dumps([request, without_urls], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write(file: Path, lock: Json) -> None:
    """Replaces the file in one step, so that no failure leaves half a lock."""
    target = file.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8") as stream:
            stream.write(json.dumps(lock, indent=2) + "\n")
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise UserError(f"can't write {file}: {error.strerror}. It is as it was.") from None
    finally:
        draft.unlink(missing_ok=True)
