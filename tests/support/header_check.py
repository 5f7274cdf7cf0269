"""Has a C++ compiler compare an `Api` with its vendor's headers."""

import ctypes
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from support.commands import run


def assert_matches_headers(
    api,
    include_dirs: Iterable[Path],
    tmp_path: Path,
    *,
    flags: Sequence[str] = (),
    absent: Collection[str] = (),
) -> None:
    """`absent` names the functions, types, statuses and constants that these headers lack."""
    assert len(api.signatures) == api.declarations.count(";"), "a declaration is lost or repeated"
    assert api.missing in api.statuses
    headers = ("cstddef", "cstdint", "type_traits", *api.headers)
    lines = [*(f"#include <{header}>" for header in headers), *_assertions(api, absent)]
    source = tmp_path / f"{api.library}_check.cc"
    source.write_text("\n".join(lines) + "\n")
    folders = [f"-I{folder}" for folder in include_dirs]
    run(["c++", "-std=c++17", "-fsyntax-only", "-w", *folders, *flags, source])


def _assertions(api, absent: Collection[str]) -> Iterator[str]:
    by_value = set(api.types)
    for name, (result, parameters) in api.signatures.items():
        if name in absent:
            continue
        by_value.update(each for each in (result, *parameters) if "*" not in each)
        # A name that the header redefines, say to its _v2, is another symbol in the library.
        yield f"#ifdef {name}\n#error {name} is a macro\n#endif"
        # Unlike decltype, a cast can choose among overloads.
        yield f"auto check_{name} = static_cast<{result} (*)({', '.join(parameters)})>(&{name});"
    for name in sorted(by_value - {"void", *absent}):
        ctype = api.ctype(name)
        pointer = ctype in (ctypes.c_void_p, ctypes.c_char_p)
        floating = ctype in (ctypes.c_float, ctypes.c_double)
        yield _equal(f"sizeof({name})", ctypes.sizeof(ctype))
        yield _equal(f"std::is_pointer_v<{name}>", int(pointer))
        yield _equal(f"std::is_floating_point_v<{name}>", int(floating))
    for name, value in (*api.statuses.items(), *api.constants.items()):
        if name not in absent:
            yield _equal(name, value)


def _equal(expression: str, value: int) -> str:
    return f'static_assert((long long)({expression}) == {value}, "{expression} is not {value}");'
