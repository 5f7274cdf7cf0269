"""What is particular to each vendor, as data."""

from gpu_runfiles._formats import names
from gpu_runfiles._formats.plan import DriverSearch, ToolkitSearch
from gpu_runfiles._vendors.cuda import CUDA
from gpu_runfiles._vendors.model import Vendor
from gpu_runfiles._vendors.rocm import ROCM

VENDORS = (CUDA, ROCM)
DRIVERS = {vendor.name: vendor.driver for vendor in VENDORS if vendor.driver}
LAYOUTS = [vendor.layout for vendor in VENDORS]
#: A program has one such root, so only one vendor can ask for it.
(MERGED_ROOT,) = filter(None, (layout.merged_root for layout in LAYOUTS))
LIBRARY_FOLDERS = list(dict.fromkeys(each for one in LAYOUTS for each in one.library_folders))
TOOL_FOLDERS = [each for one in LAYOUTS for each in one.tool_folders]
WHEEL_FOLDERS = [each for one in LAYOUTS for each in one.wheel_roots + one.wheel_libraries]


def vendor_of(name: str) -> Vendor | None:
    """Returns the vendor whose SDK has the library with this file name."""
    return next((vendor for vendor in VENDORS if name in vendor.libraries), None)


def is_named_like_a_vendors(name: str) -> bool:
    prefixes = tuple(prefix for vendor in VENDORS for prefix in vendor.library_prefixes)
    return name.startswith(prefixes) and name not in names.THIRD_PARTY


def is_gpu_library(name: str) -> bool:
    """Whether a vendor lists it, or names its libraries so."""
    return is_named_like_a_vendors(name) or bool(vendor_of(name))


def is_driver(name: str) -> bool:
    return any(name in driver.libraries for driver in DRIVERS.values())


def belongs_to_host(name: str) -> bool:
    """Whether the library has to match the machine, so that a vendored copy is never served."""
    return is_driver(name) or any(name in vendor.host_plugins for vendor in VENDORS)


def is_management(name: str) -> bool:
    return any(name in vendor.management for vendor in VENDORS)


def library_called(short_name: str) -> str | None:
    """Returns "libnvJitLink.so" for "nvjitlink", and the driver's soname for "cuda"."""
    wanted = short_name.lower()
    for vendor in VENDORS:
        if vendor.driver and names.stem(vendor.driver.main_library) == f"lib{wanted}":
            return vendor.driver.main_library
        stems = {stem.lower().removeprefix("lib"): stem for stem in vendor.libraries.stems}
        stems |= {each.name: each.stem for each in vendor.components if each.stem}
        if wanted in stems:
            return f"{stems[wanted]}.so"
    return None


def driver_searches(library: str = "") -> dict[str, DriverSearch]:
    """Says how to find each vendor's driver, by its main library unless another is given."""
    return {
        name: DriverSearch(
            library=library or each.main_library, folders=[*each.folders], variable=each.variable
        )
        for name, each in DRIVERS.items()
    }


def toolkit_searches() -> list[ToolkitSearch]:
    return [
        ToolkitSearch(
            usual_place=vendor.layout.usual_place,
            library=f"{library_called(vendor.compiler.runtime)}",
            variables=[each.variable for each in vendor.exports if each.pattern is None],
            header=vendor.layout.main_header,
        )
        for vendor in VENDORS
    ]
