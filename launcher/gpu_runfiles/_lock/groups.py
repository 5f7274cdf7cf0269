"""Works out which archives each library needs at run time."""

import re
from collections.abc import Callable, Iterable, Sequence

from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock.model import Source
from gpu_runfiles._vendors import VENDORS, is_named_like_a_vendors

_COMPONENTS = {each.name: each for vendor in VENDORS for each in vendor.components}


def libraries(
    sources: Sequence[Source], archives: Sequence[Archive], whole: Sequence[str]
) -> dict[str, list[str]]:
    """`whole` names the archives that may hold any library, since nothing lists their content."""
    depends = {archive.name: archive.depends for archive in archives}
    own = {
        name: [package for package in depends if re.fullmatch(component.packages, package)]
        for name, component in _COMPONENTS.items()
    }
    present = [name for name in sorted(own) if own[name] or whole]
    vendors = set().union(*own.values())
    support = [
        package
        for package in _support_packages(sources) & depends.keys()
        if not is_named_like_a_vendors(re.sub(r"[\d.-].*|$", ".so", package, count=1))
        and vendors.isdisjoint(_reach([package], depends.__getitem__))
    ]
    shared = [*whole, *support]
    groups = {}
    for name in present:
        used = _reach([name], lambda each: set(_COMPONENTS[each].uses).intersection(present))
        packages = [package for each in used for package in own[each]]
        # Any of a vendor's libraries may need its newer driver.
        for vendor in VENDORS:
            if vendor.driver and _COMPONENTS[name] in vendor.components:
                packages += filter(re.compile(vendor.driver.compat.packages).fullmatch, depends)
        groups[name] = sorted(_reach([*packages, *shared], depends.__getitem__))
    return groups


def _support_packages(sources: Sequence[Source]) -> set[str]:
    """Vendors' packages link libraries that they don't declare, so users list these by hand."""
    return {
        match[0]
        for source in sources
        for package in source.packages
        if source.kind in ("apt", "conda") and (match := re.match(r"z?lib[\w.+-]*", package))
    }


def _reach(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    reached: set[str] = set()
    pending = list(start)
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += neighbours(name)
    return reached
