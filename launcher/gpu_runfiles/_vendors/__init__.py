"""What is particular to each vendor, as data."""

from gpu_runfiles import _names
from gpu_runfiles._launch.plan import Driver
from gpu_runfiles._vendors.cuda import CUDA
from gpu_runfiles._vendors.model import Vendor
from gpu_runfiles._vendors.rocm import ROCM

VENDORS = (CUDA, ROCM)


def vendor_of(name: str) -> Vendor | None:
    """Returns the vendor whose SDK has the library with this file name."""
    return next((vendor for vendor in VENDORS if name in vendor.libraries), None)


def is_driver(name: str) -> bool:
    return any(name in vendor.driver for vendor in VENDORS)


def belongs_to_host(name: str) -> bool:
    """Whether the library has to match the machine, so that a vendored copy is never served."""
    return is_driver(name) or any(name in vendor.host_plugins for vendor in VENDORS)


def library_called(short_name: str) -> str | None:
    """Returns "libnvJitLink.so" for "nvjitlink", and the driver's soname for "cuda"."""
    wanted = short_name.lower()
    for vendor in VENDORS:
        if vendor.driver_search and _names.stem(vendor.driver_search.library) == f"lib{wanted}":
            return vendor.driver_search.library
        stems = {stem.lower().removeprefix("lib"): stem for stem in vendor.libraries.stems}
        stems |= {each.name: each.stem for each in vendor.components if each.stem}
        if wanted in stems:
            return f"{stems[wanted]}.so"
    return None


def driver_searches() -> list[Driver]:
    return [
        {"library": search.library, "folders": [*search.folders], "variable": search.variable}
        for vendor in VENDORS
        if (search := vendor.driver_search)
    ]


def driver_folders(name: str) -> list[str]:
    """Returns where, beyond ld.so's own search, a host may have this library of its driver."""
    searches = [vendor.driver_search for vendor in VENDORS if name in vendor.driver]
    return [folder for search in searches if search for folder in search.folders]
