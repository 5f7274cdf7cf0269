"""Reads an ELF file."""

import os
import re

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection

from gpu_runfiles._plan.elf import CUT_SHORT, LFS_POINTER, LINKER_SCRIPT, Elf, NotALibraryError
from gpu_runfiles._vendors import DRIVERS


def read(path: str) -> Elf:
    with open(path, "rb") as file:
        start = file.read(1024)
        if start.startswith(b"version https://git-lfs"):
            raise NotALibraryError(LFS_POINTER)
        if not b"\x7fELF".startswith(start[:4]):
            is_script = re.search(rb"\b(INPUT|GROUP)\s*\(", start)
            raise NotALibraryError(LINKER_SCRIPT if is_script else "not an ELF file")
        try:
            return _describe(ELFFile(file), os.fstat(file.fileno()).st_size)
        except (ELFError, ConstructError, ValueError, OverflowError) as error:
            raise NotALibraryError(CUT_SHORT) from error


def _describe(elf: ELFFile, size: int) -> Elf:
    segments = list(elf.iter_segments())
    # ld.so would map such a file, and the program would die of SIGBUS.
    if any(segment["p_offset"] + segment["p_filesz"] > size for segment in segments):
        raise NotALibraryError(CUT_SHORT)
    dynamic = [segment for segment in segments if isinstance(segment, DynamicSegment)]
    if elf["e_type"] != "ET_DYN" or not dynamic:
        raise NotALibraryError("not a shared library")
    tags = [vars(tag) for tag in dynamic[0].iter_tags()]
    defined: list[str] = []
    needed: list[str] = []
    branches: list[int] = []
    for section in elf.iter_sections():
        if any(section.name == driver.compat.note for driver in DRIVERS.values()):
            branches = _kernel_branches(section.data())
        elif isinstance(section, GNUVerDefSection):
            defined += [next(names).name for _, names in section.iter_versions()]
        elif isinstance(section, GNUVerNeedSection):
            needed += [entry.name for _, entries in section.iter_versions() for entry in entries]
    return Elf(
        machine=f"{elf['e_machine']}/{elf.elfclass}",
        soname=next((tag["soname"] for tag in tags if "soname" in tag), None),
        needed=tuple(tag["needed"] for tag in tags if "needed" in tag),
        defined_versions=tuple(defined),
        needed_versions=tuple(needed),
        kernel_branches=tuple(branches),
    )


def _kernel_branches(note: bytes) -> list[int]:
    """The note is JSON, of which one key matters."""
    listed = re.search(rb'"driver"\s*:\s*\[([\d,\s]*)\]', note)
    return [int(number) for number in re.findall(rb"\d+", listed[1])] if listed else []
