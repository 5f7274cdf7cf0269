"""The devices from which a test may lease."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gpu_runfiles._errors import UserError
from gpu_runfiles._gpus import amd, lease, nvidia
from gpu_runfiles._vendors.cuda import CUDA
from gpu_runfiles._vendors.model import Vendor

_DEVICES = "GPU_RUNFILES_DEVICES"
_SHARES = "GPU_RUNFILES_TESTS_PER_DEVICE"


class Device(NamedTuple):
    #: What a visibility mask calls it.
    name: str
    uuid: str | None = None


class Pool(NamedTuple):
    devices: list[Device]
    #: Where they came from, for a test that wants more.
    origin: str


def is_installed(vendor: Vendor, cuda_driver: str | None) -> bool:
    return bool(cuda_driver) if vendor is CUDA else any(amd.nodes())


def find(vendor: Vendor, cuda_driver: str | None, environment: Mapping[str, str]) -> Pool:
    """Returns the named or discovered devices that the environment's masks leave visible."""
    mask, masked_by = _mask(vendor, environment)
    if environment.get(_DEVICES, "").strip():
        names = _named(environment[_DEVICES])
        visible = [name for name in names if mask is None or key(name) in map(key, mask)]
        pool = Pool([*map(Device, visible)], f"{_DEVICES} is {environment[_DEVICES]!r}")
    else:
        pool = _ask_driver(cuda_driver, mask, environment) if vendor is CUDA else _ask_kernel(mask)
    return Pool(list(dict.fromkeys(pool.devices)), ", and ".join([pool.origin, *masked_by]))


def shares(environment: Mapping[str, str]) -> int:
    """Returns how many tests may have one device at a time."""
    text = environment.get(_SHARES, "").strip() or "1"
    if not (re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= lease.MOST_SHARES):
        raise UserError(
            f"{_SHARES} is {text!r}. Set it to a whole number from 1 to {lease.MOST_SHARES}."
        )
    return int(text)


def key(name: str) -> str:
    """Returns the same text for every spelling of one index or UUID."""
    if name.isdecimal():
        return str(int(name))
    return re.sub("^(gpu|mig)|-", "", name.lower())


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def _named(text: str) -> list[str]:
    names = _entries(text)
    for name in names:
        if not re.fullmatch(r"\d{1,9}|(GPU|MIG)-[\w/-]+", name, re.ASCII | re.IGNORECASE):
            raise UserError(
                f"{_DEVICES} has {name!r}. It takes indexes or whole UUIDs with commas between"
                " them, such as 0,1."
            )
    # The drivers take only upper-case prefixes, and one device named twice would be held twice.
    return list({key(name): name[:3].upper() + name[3:] for name in names}.values())


def _mask(vendor: Vendor, environment: Mapping[str, str]) -> tuple[list[str] | None, list[str]]:
    """Returns the names of the visible devices, or None for all, and the settings that say so."""
    inner = [name for name in vendor.tests.inner_masks if name in environment][:1]
    mask, settings = None, []
    for variable in (vendor.tests.mask, *inner):
        if variable in environment:
            entries = _entries(environment[variable])
            if mask is not None:
                entries = [each.name for each in _pick(entries, [*map(Device, mask, mask)])]
            mask = entries
            settings.append(f"{variable} is {environment[variable]!r}")
    return mask, settings


def _pick(entries: Sequence[str], devices: Sequence[Device]) -> list[Device]:
    """Reads a mask as ROCm does: it ends at the first entry that is not one index or UUID."""
    picked = []
    for entry in entries:
        if entry.isdecimal():
            matches = devices[int(entry) :][:1]
        else:
            matches = [one for one in devices if (one.uuid or "").lower().startswith(entry.lower())]
        if len(matches) != 1:
            break
        picked.append(matches[0])
    return picked


def _ask_driver(path: str | None, mask: list[str] | None, environment: Mapping[str, str]) -> Pool:
    if path is None:
        return Pool([], "NVIDIA's driver, libcuda.so.1, was not found")
    listing = nvidia.ask(path, environment)
    if listing.problem:
        return Pool([], f"the driver {path} does not work: {listing.problem}")
    names = map(str, range(len(listing.gpus))) if mask is None else mask
    devices = [Device(name, gpu.uuid) for name, gpu in zip(names, listing.gpus, strict=False)]
    return Pool(devices, f"the driver {path} lists {len(listing.gpus)}")


def _ask_kernel(mask: list[str] | None) -> Pool:
    listed = list(amd.nodes())
    uuids = [node.uuid for node in listed if node.is_reachable]
    devices = [Device(str(index), uuid) for index, uuid in enumerate(uuids)]
    origin = f"the kernel lists {len(listed)}"
    if len(devices) < len(listed):
        origin += f", of which {len(devices)} can be opened in /dev/dri"
    return Pool(devices if mask is None else _pick(mask, devices), origin)
