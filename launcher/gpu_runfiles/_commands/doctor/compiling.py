"""Checks that a program has what its wheels need in order to compile at run time."""

import os
import shutil
import sysconfig
from collections.abc import Iterator, Mapping

from gpu_runfiles._commands.doctor.program import Program
from gpu_runfiles._commands.doctor.report import Finding
from gpu_runfiles._host import child
from gpu_runfiles._vendors import VENDORS, drift, tools

_PIN_A_COMPILER = "Pin conda-forge's gxx and sysroot in an SDK, as docs/serving.md shows."
_REMEDIES = {
    **dict.fromkeys(tools.HOST_COMPILERS, _PIN_A_COMPILER),
    **{
        name: f"Add conda-forge's {name} to an SDK. Its wheel serves from rules_python 2.3 on."
        for name in tools.BUILD_TOOLS
    },
    **{
        name: f"Add {vendor.compiler.packages['whl']}."
        for vendor in VENDORS
        for name in vendor.compiler.on_path
    },
    tools.PYTHON_HEADER: "Use a Python that has its headers, as rules_python's hermetic one does.",
}

# hiprtc has no C++ library of its own, and looks for the host's.
_INCLUDE_A_STANDARD_HEADER = """
hiprtc, program = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
options = (ctypes.c_char_p * 1)(b"--offload-arch=gfx90a")
def compiles(source):
    hiprtc.hiprtcCreateProgram(ctypes.byref(program), source, b"probe.hip", 0, None, None)
    return hiprtc.hiprtcCompileProgram(program, 1, options) == 0
kernel = b"__global__ void probe() {}"
answer(lacks=not compiles(b"#include <limits>\\n" + kernel) and compiles(kernel))
"""


def findings(program: Program, launched: Mapping[str, str] | None) -> Iterator[Finding]:
    inventory = program.inventory
    for versions in (inventory["wheels"], *inventory["archives"].values()):
        for message, remedy in drift.among(versions):
            yield Finding("warning", "packages-drifted", message, remedy)
    for each in inventory["needs_site_packages"]:
        files = (each["origin"],)
        yield Finding("warning", "needs-site-packages", each["message"], each["remedy"], files)
    if launched:
        yield from _of_wheels(program, launched)
        yield from _of_hiprtc(program, launched)


def _of_wheels(program: Program, launched: Mapping[str, str]) -> Iterator[Finding]:
    from_host: dict[str, str] = {}
    users = []
    for wheel in sorted(program.inventory["wheels"].keys() & tools.WHEELS_THAT_COMPILE):
        purpose, needs, _ = tools.WHEELS_THAT_COMPILE[wheel]
        places = {name: _hosts(program, name, launched) for name in needs}
        if lacking := [name for name, place in places.items() if place is None]:
            yield Finding(
                "warning",
                "compiler-missing",
                f"{wheel} needs {' and '.join(lacking)} in order to {purpose}, and neither the"
                " program nor this host has that.",
                " ".join(dict.fromkeys(_REMEDIES[name] for name in lacking)),
                (wheel,),
            )
        if hosts := {name: place for name, place in places.items() if place}:
            from_host |= hosts
            users.append(wheel)
    if from_host:
        yield Finding(
            "note",
            "host-compiler",
            f"Not pinned, and this host has them: {', '.join(from_host.values())}"
            f" (for {', '.join(users)}).",
            f"Install them wherever the program runs. Or: {_PIN_A_COMPILER}",
            tuple(users),
        )


def _hosts(program: Program, name: str, launched: Mapping[str, str]) -> str | None:
    """Returns the host's copy that would serve, "" if the program has its own, or else None."""
    if name == tools.PYTHON_HEADER:
        return "" if os.path.exists(f"{sysconfig.get_path('include')}/{name}") else None
    programs = program.resolved.plan["compiling"]["programs"]
    if name in programs:
        return "" if programs[name] else None
    # Triton and torch ask for GCC by its own name.
    choices = [name, *(other for other, own in tools.HOST_COMPILERS.items() if name in own)]
    found = (shutil.which(each, path=launched.get("PATH", os.defpath)) for each in choices)
    return next(filter(None, found), None)


def _of_hiprtc(program: Program, launched: Mapping[str, str]) -> Iterator[Finding]:
    library = program.by_name.get("libhiprtc.so")
    if not library:
        return
    outcome = child.ask(_INCLUDE_A_STANDARD_HEADER, "libhiprtc.so", launched)
    if outcome.answers.get("lacks"):
        yield Finding(
            "warning",
            "compiler-missing",
            "hiprtc finds no C++ headers, so a kernel that includes one, such as <limits>, fails"
            " to compile.",
            "Install the headers of libstdc++ on the host, such as Debian's libstdc++-12-dev.",
            (program.path(library["runfile"]),),
        )
