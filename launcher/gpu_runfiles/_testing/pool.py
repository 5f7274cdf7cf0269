"""The devices from which a test may lease."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._host import devices
from gpu_runfiles._testing import lease
from gpu_runfiles._vendors.model import Vendor

_DEVICES = "GPU_RUNFILES_DEVICES"
SHARES = "GPU_RUNFILES_TESTS_PER_DEVICE"


class Pool(NamedTuple):
    #: What a mask calls each device, with its other names that are known, the most exact first.
    devices: dict[str, list[str]]
    #: Where they came from, for a test that wants more.
    origin: str


def find(vendor: Vendor, drivers: Mapping[str, str], environment: Mapping[str, str]) -> Pool:
    """Returns the named or discovered devices that the environment's masks leave visible."""
    mask, masked_by = devices.read_masks(vendor, environment)
    if environment.get(_DEVICES, "").strip():
        names = _named(environment[_DEVICES])
        visible = [name for name in names if mask is None or key(name) in map(key, mask)]
        pool = Pool({name: [] for name in visible}, f"{_DEVICES} is {environment[_DEVICES]!r}")
    else:
        listing = devices.find(vendor, drivers, environment)
        pool = Pool(
            {
                name: [*filter(None, (one.identity, one.uuid))]
                for name, one in listing.visible.items()
            },
            listing.origin,
        )
    return Pool(pool.devices, ", and ".join([pool.origin, *masked_by]))


def shares(environment: Mapping[str, str]) -> int:
    """Returns how many tests may have one device at a time."""
    text = environment.get(SHARES, "").strip() or "1"
    if not (re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= lease.MOST_SHARES):
        raise UserError(
            f"{SHARES} is {text!r}. Set it to a whole number from 1 to {lease.MOST_SHARES}."
        )
    return int(text)


def key(name: str) -> str:
    """Returns the same text for every spelling of one index or UUID."""
    if name.isdecimal():
        return str(int(name))
    return re.sub("^(gpu|mig)|-", "", name.lower())


def _named(text: str) -> list[str]:
    names = devices.entries(text)
    for name in names:
        if not re.fullmatch(r"\d{1,9}|(GPU|MIG)-[\w/-]+", name, re.ASCII | re.IGNORECASE):
            raise UserError(
                f"{_DEVICES} has {name!r}. It takes indexes or whole UUIDs with commas between"
                " them, such as 0,1."
            )
    # The drivers take only upper-case prefixes, and one device named twice would be held twice.
    return list({key(name): name[:3].upper() + name[3:] for name in names}.values())
