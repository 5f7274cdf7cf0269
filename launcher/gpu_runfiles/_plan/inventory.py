"""What `doctor` needs to know about a program's files. Like a plan, it knows no machine."""

from typing import Literal, TypedDict


class KnownLibrary(TypedDict):
    runfile: str
    soname: str
    #: Every name that its tree has it under.
    names: list[str]
    #: The names that mean this copy. A GPU library with none has lost to another copy.
    served_as: list[str]
    is_gpu: bool
    #: In an SDK, in one of a vendor's own wheels, or bundled in anything else.
    kind: Literal["sdk", "vendor_wheel", "bundled"]
    #: The SDK's label or the wheel's name.
    origin: str
    #: Libraries that are not GPU libraries are served only within one scope.
    scope: str
    #: Its package's version, or else that in its longest name.
    version: str
    needed: list[str]
    #: The least glibc that it runs on, such as [2, 28].
    glibc: list[int]


class Inventory(TypedDict):
    libraries: list[KnownLibrary]
    #: Runfiles that are named like libraries, and why each can't be used.
    skipped: dict[str, str]
    #: For each origin that has kernel files, the AMD architectures that they are for.
    gfx: dict[str, list[str]]
    allow_host: list[str]
