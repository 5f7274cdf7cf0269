"""The parts of a shared library's file name."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

_SHARED_LIBRARY = re.compile(r"(.+?\.so)(\.\d.*)?")
_STEM = re.compile(r"([^.]+)\.so(\..*)?")


def unversioned(name: str) -> str | None:
    """Returns "libcudart.so" for "libcudart.so.13", and None if it is no shared library's name."""
    match = _SHARED_LIBRARY.fullmatch(name)
    return match and match[1]


def stem(name: str) -> str | None:
    """Returns "libcudart" for "libcudart.so.13", and None for "libcudart.1a2b3c4d.so.13"."""
    match = _STEM.fullmatch(name)
    return match and match[1]


def version_order(text: str) -> list[int]:
    """Returns a key that sorts by the numbers in `text`, so that 12.10 follows 12.9."""
    return [int(number) for number in re.findall(r"\d+", text)]


def with_shorter_versions(name: str) -> Iterator[str]:
    """Yields "libz.so.1", "libz.so" and "libz" for "libz.so.1"."""
    while name:
        yield name
        name = name.rpartition(".")[0]


def is_allowed(name: str, allow_host: Iterable[str]) -> bool:
    return any(
        fnmatchcase(form, pattern) for pattern in allow_host for form in with_shorter_versions(name)
    )
