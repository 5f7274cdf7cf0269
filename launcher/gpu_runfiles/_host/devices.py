"""The GPUs that a program with some environment would see."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gpu_runfiles._host import child
from gpu_runfiles._vendors.model import DeviceInfo, Vendor


class Listing(NamedTuple):
    #: By what a mask calls each.
    visible: dict[str, DeviceInfo]
    #: Where they came from, for someone who wanted more.
    origin: str
    #: The newest SDK that the driver supports, such as "13.0", and why the driver doesn't work.
    version: str | None = None
    problem: str = ""


def is_installed(vendor: Vendor, drivers: Mapping[str, str]) -> bool:
    return vendor.name in drivers or any(vendor.devices.from_kernel())


def find(vendor: Vendor, drivers: Mapping[str, str], environment: Mapping[str, str]) -> Listing:
    mask, path = read_masks(vendor, environment)[0], drivers.get(vendor.name)
    if vendor.driver is None:
        listed = list(vendor.devices.from_kernel())
        # Only those that can be opened have an index.
        devices = {str(at): one for at, one in enumerate(one for one in listed if one.is_reachable)}
        origin = f"the kernel lists {len(listed)}"
        if len(devices) < len(listed):
            origin += f", of which {len(devices)} can be opened"
        picked = _pick(mask, [(name, one.uuid) for name, one in devices.items()])
        return Listing({name: devices[name] for name in picked}, origin)
    if path is None:
        return Listing({}, f"{vendor.maker}'s driver, {vendor.driver.main_library}, was not found")
    # The driver applies the mask itself.
    answers, _, problem = child.ask(vendor.driver.query, path, environment)
    listed = [DeviceInfo(*fields) for fields in answers.get("devices", [])]
    names = map(str, range(len(listed))) if mask is None else mask
    origin = f"does not work: {problem}" if problem else f"lists {len(listed)}"
    visible = dict(zip(names, listed, strict=False))
    return Listing(visible, f"the driver {path} {origin}", answers.get("version"), problem)


def entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def read_masks(
    vendor: Vendor, environment: Mapping[str, str]
) -> tuple[list[str] | None, list[str]]:
    """Returns the names of the visible devices, or None for all, and the settings that say so."""
    inner = [name for name in vendor.devices.inner_masks if name in environment][:1]
    mask, settings = None, []
    for variable in filter(environment.__contains__, (vendor.devices.mask, *inner)):
        given = entries(environment[variable])
        mask = given if mask is None else _pick(given, [(name, name) for name in mask])
        settings.append(f"{variable} is {environment[variable]!r}")
    return mask, settings


def _pick(mask: Sequence[str] | None, devices: Sequence[tuple[str, str | None]]) -> list[str]:
    """Chooses among names with UUIDs. A mask ends at the first entry that is not one device."""
    picked = []
    for entry in [name for name, _ in devices] if mask is None else mask:
        if entry.isdecimal():
            matches = devices[int(entry) :][:1]
        else:
            matches = [one for one in devices if (one[1] or "").lower().startswith(entry.lower())]
        if len(matches) != 1:
            break
        picked.append(matches[0][0])
    return picked
