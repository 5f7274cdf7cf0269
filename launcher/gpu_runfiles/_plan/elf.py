"""What planning knows of an ELF file. elf_reader.py finds it out."""

from collections.abc import Sequence
from typing import NamedTuple

from gpu_runfiles._formats import names

CUT_SHORT = "cut short or damaged"
LFS_POINTER = "a git-lfs pointer, and not the library"
LINKER_SCRIPT = "a linker script"
UNREADABLE = "not readable"


class NotALibraryError(Exception):
    """The file is no whole ELF shared library; the message says what it is."""


class Elf(NamedTuple):
    machine: str
    soname: str | None
    needed: Sequence[str]
    defined_versions: Sequence[str]
    needed_versions: Sequence[str]
    #: For a forward-compatibility driver, the branches of the kernel modules that it works with.
    kernel_branches: Sequence[int] = ()

    @property
    def needed_glibc(self) -> list[int]:
        versions = [name for name in self.needed_versions if name.startswith("GLIBC_2")]
        return max(map(names.version_order, versions), default=[])[:2]
