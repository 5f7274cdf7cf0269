"""Follows what libraries need, to find what nothing provides."""

from collections.abc import Mapping, Sequence

from gpu_runfiles import _vendors
from gpu_runfiles._formats import names
from gpu_runfiles._plan.libraries import Audience, Library
from gpu_runfiles._plan.origins import Rank


def missing_gpu_libraries(
    libraries: Sequence[Library], served: Mapping[str, Library], allow_host: Sequence[str]
) -> dict[str, str]:
    """Returns what keeps the GPU libraries of `sdks` from loading, with the chain to each.

    Wheels carry optional libraries, which may lack what they need.
    """
    in_sdks = [
        one for one in libraries if one.origin.rank is Rank.SDK and one.audience is Audience.SDK
    ]
    by_name = {name: one for one in in_sdks for name in one.names}
    by_name |= served
    starts = [one for one in libraries if one.is_named and one.is_required]
    needed = {name for library in starts for name in library.elf.needed}
    # What nothing needs comes first, so that each chain starts where the user would.
    starts.sort(key=lambda library: library.soname in needed)
    missing: dict[str, str] = {}
    seen: set[Library] = set()
    pending = [(one, f"{one.origin.label}: {one.soname}") for one in reversed(starts)]
    while pending:
        library, chain = pending.pop()
        if library not in seen:
            seen.add(library)
            for name in library.elf.needed:
                if name in by_name:
                    pending.append((by_name[name], f"{chain} -> {name}"))
                elif _vendors.vendor_of(name) and not names.is_allowed(name, allow_host):
                    missing.setdefault(name, f"{chain} -> {name}")
    return missing
