"""Explains the files that the program might have been expected to load, and doesn't."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from gpu_runfiles import _vendors
from gpu_runfiles._commands.doctor.program import Program
from gpu_runfiles._commands.doctor.report import Finding
from gpu_runfiles._formats.plan import KnownLibrary
from gpu_runfiles._host import ld_so
from gpu_runfiles._host.compat import VARIABLE


def findings(program: Program) -> Iterator[Finding]:
    checks = _overwritten, _private, _two_majors, _losers, _on_host, _skipped, _vendored_drivers
    for check in checks:
        yield from check(program)


def _source(library: KnownLibrary) -> str:
    return (
        f"{library['origin']} ({library['version']})" if library["version"] else library["origin"]
    )


def _overwritten(program: Program) -> Iterator[Finding]:
    for each in program.inventory["overwritten"]:
        whose = f"that of {each['found']}" if each["found"] else "none of theirs"
        yield Finding(
            "warning",
            "overwritten-file",
            f"{' and '.join(each['wheels'])} each installed {each['path']}. By its hash, the file"
            f" is {whose}.",
            "Uninstall them, and install again only the one that the program needs.",
            (each["path"],),
        )


def _private(program: Program) -> Iterator[Finding]:
    for library in program.libraries:
        pinned = program.by_name.get(library["soname"])
        is_renamed = os.path.basename(library["runfile"]) != library["soname"]
        if pinned and is_renamed and not library["is_gpu"] and library["kind"] != "sdk":
            yield Finding(
                "warning",
                "private-copy",
                f"{os.path.basename(library['runfile'])} of {library['origin']} has the soname"
                f" {library['soname']}. If it loads first, ld.so gives it to all who ask for that"
                f" name, in place of the pinned copy of {_source(pinned)}.",
                f"Load the pinned copy before importing {library['origin']}:"
                f' gpu_runfiles.load("{library["soname"]}").',
                (program.path(library["runfile"]),),
            )


def _two_majors(program: Program) -> Iterator[Finding]:
    holders = Counter(name for library in program.gpu for name in library["names"])
    for vendor in filter(lambda each: len(program.majors(each)) > 1, _vendors.VENDORS):
        shared = defaultdict(list)
        for name, count in holders.items():
            if count > 1 and name in vendor.libraries:
                shared[_source(program.by_name[name])].append(name)
        majors = program.majors(vendor).items()
        present = " and ".join(f"{vendor.name} {major} ({one['origin']})" for major, one in majors)
        winners = "".join(f" {each} gets {', '.join(names)}." for each, names in shared.items())
        yield Finding(
            "warning",
            f"several-{vendor.name.lower()}-majors",
            f"The program has {present}. Each keeps its own sonames.{winners}",
            "Pin packages for one major version, unless the program needs both.",
        )


def _losers(program: Program) -> Iterator[Finding]:
    lost = defaultdict(list)
    for library in program.gpu:
        if not library["served_as"]:
            winner = program.by_name[library["soname"]]
            sides = _source(winner), library["origin"]
            if winner["origin"] == library["origin"]:
                first, second = (
                    os.path.dirname(program.path(one["runfile"])) for one in (winner, library)
                )
                sides = f"{library['origin']}'s copy in {first}", f"that in {second}"
            lost[(*sides, library["kind"])].append(library["soname"])
    for (winning, losing, kind), names in lost.items():
        yield Finding(
            "note",
            "copy-not-served",
            f"{', '.join(dict.fromkeys(names))}: {winning} wins over {losing}.",
            "None is needed: a wheel gets its own copy where it opens it by path."
            if kind == "bundled"
            else "To get the other copy, take the winner out of sdks or the dependencies.",
        )


def _on_host(program: Program) -> Iterator[Finding]:
    ours = {os.path.realpath(program.path(library["runfile"])) for library in program.gpu}
    folders = defaultdict(list)
    for library in program.served:
        firsts = (
            next(ld_so.copies(name, program.environment), "") for name in library["served_as"]
        )
        path = next((path for path in firsts if path and os.path.realpath(path) not in ours), None)
        if path:
            folders[os.path.dirname(path)].append(os.path.basename(path))
    for folder, names in folders.items():
        yield Finding(
            "note",
            "host-copy",
            f"Without the launcher, ld.so's search would find {', '.join(names)} in {folder}.",
            "None is needed. Give a child with an environment of its own gpu_runfiles.environ().",
        )


def _skipped(program: Program) -> Iterator[Finding]:
    others = []
    for runfile, line in program.inventory["damaged"].items():
        message, _, remedy = line.rpartition(". ")
        yield Finding("error", "damaged-file", f"{message}.", f"{remedy}.", (runfile,))
    for runfile, reason in program.inventory["skipped"].items():
        if runfile in program.inventory["damaged"]:
            continue
        if _vendors.vendor_of(os.path.basename(runfile)):
            yield Finding(
                "warning",
                "skipped-file",
                f"{program.path(runfile)} is not served: {reason}.",
                "If the program needs it, fetch its package again, for this processor.",
                (program.path(runfile),),
            )
        else:
            others.append(f"{os.path.basename(runfile)} ({reason})")
    if others:
        yield Finding(
            "note",
            "skipped-file",
            f"Named like libraries, and not served: {', '.join(dict.fromkeys(others))}.",
            "None is needed for linker scripts and for other processors' files.",
        )


def _vendored_drivers(program: Program) -> Iterator[Finding]:
    plan = program.resolved.plan
    compatible = {
        os.path.dirname(runfile)
        for driver in plan["compat_drivers"]
        for runfile in driver["libraries"].values()
    }
    folders = defaultdict(list)
    for runfile in sorted(plan["vendored_drivers"]):
        folders[os.path.dirname(runfile)].append(runfile)
    for folder, runfiles in folders.items():
        remedy = "Leave that package out. Where it suits the kernel, install it on the host."
        if folder in compatible:
            if program.resolved.compat:
                continue
            remedy = (
                f"It is for forward compatibility. To use it where it can be, set {VARIABLE}=1."
            )
        yield Finding(
            "note",
            "vendored-driver",
            "Ignored, since a driver has to match the kernel:"
            f" {', '.join(map(os.path.basename, runfiles))} in"
            f" {os.path.dirname(program.path(runfiles[0]))}.",
            remedy,
        )
