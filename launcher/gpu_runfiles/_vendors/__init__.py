"""What is particular to each vendor, as data."""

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
