"""The shape of a library's declarations."""

import ctypes
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

#: The ctypes form of a C type that is passed by value, or None for void.
CType = Any

_C_TYPES: dict[str, CType] = {
    "void": None,
    "int": ctypes.c_int,
    "unsigned int": ctypes.c_uint,
    "long long": ctypes.c_longlong,
    "unsigned long long": ctypes.c_ulonglong,
    "int32_t": ctypes.c_int32,
    "uint32_t": ctypes.c_uint32,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "bool": ctypes.c_bool,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "const char*": ctypes.c_char_p,
}

_DECLARATION = re.compile(r"(.+?) ?\b(\w+)\((.*)\)")


class Signature(NamedTuple):
    result: str
    parameters: tuple[str, ...]


@dataclass(frozen=True)
class Api:
    #: The short name of the library.
    library: str
    #: The vendor's headers that have all of this. A test compares with them.
    headers: tuple[str, ...]
    #: C declarations without names for the parameters: "status_t f(handle_t*, int);".
    declarations: str
    #: The typedefs that are passed by value. Any type with a * is a pointer.
    types: Mapping[str, CType]
    #: The type that most functions return, in which 0 is success, and its values.
    status_type: str
    statuses: Mapping[str, int]
    #: The status that stands for a missing library or function.
    missing: str
    constants: Mapping[str, int] = field(default_factory=dict)
    #: Whether the loaded library's version has a function with the declared signature.
    has: Callable[[ctypes.CDLL, str], bool] = lambda library, function: True

    @functools.cached_property
    def signatures(self) -> dict[str, Signature]:
        signatures = {}
        for text in self.declarations.split(";"):
            if match := _DECLARATION.fullmatch(" ".join(text.split())):
                parameters = tuple(filter(None, map(str.strip, match[3].split(","))))
                signatures[match[2]] = Signature(match[1], parameters)
        return signatures

    def ctype(self, c_type: str) -> CType:
        if c_type in _C_TYPES:
            return _C_TYPES[c_type]
        return ctypes.c_void_p if "*" in c_type else self.types[c_type.removeprefix("const ")]

    def status_name(self, status: int) -> str:
        names = (name for name, value in self.statuses.items() if value == status)
        return next(names, f"status {status}")
