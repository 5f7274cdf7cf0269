"""Lets the processes of a job that reach another machine be launched there anew."""

import os
from collections.abc import Iterator, Mapping, Sequence

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.table import Row
from gpu_runfiles._formats.variables import PREFER_HOST

#: loader/moved.c sets it to the path of a program that got an environment from another machine.
MOVED = "_GPU_RUNFILES_MOVED"
# It names a program that has no path, such as a memfd, by a descriptor in this folder.
_OPENED_BY_THE_LOADER = "/proc/thread-self/fd/"
_EXPECTED_PIN = "_GPU_RUNFILES_EXPECTED_PIN"

# Open MPI starts its daemon on other machines through ssh, which passes no environment on.
MPI_AGENTS = {"OMPI_MCA_orte_launch_agent": "orted", "PRTE_MCA_prte_launch_agent": "prted"}
_END_OF_OURS = "_GPU_RUNFILES_AGENT=1"
_SETTINGS = ("GPU_RUNFILES_COMPAT", PREFER_HOST, "GPU_RUNFILES_TRACE")


def moved_program(environment: Mapping[str, str]) -> str:
    path = environment[MOVED]
    if path.startswith(_OPENED_BY_THE_LOADER):
        os.set_inheritable(int(path.removeprefix(_OPENED_BY_THE_LOADER)), False)
    return path


def require_pin(environment: dict[str, str], pin: str) -> None:
    if environment.pop(_EXPECTED_PIN, pin) != pin:
        raise UserError(
            f"the SDK on {os.uname().nodename} is not the one that this job began with. Put one"
            " build on every machine, and start the job again."
        )


def rows(launcher: Sequence[str], pin: str) -> Iterator[Row]:
    """`launcher` has the words that go before a command for it to be launched as this one is."""
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            boot = file.read().strip()
    except OSError:
        boot = ""
    yield "made-on", os.uname().nodename, boot
    yield "pin", pin
    yield from (("launcher", word) for word in launcher)


def tell_mpi(environment: dict[str, str], launcher: Sequence[str], pin: str) -> None:
    settings = [f"{name}={environment[name]}" for name in _SETTINGS if name in environment]
    words = [f"{_EXPECTED_PIN}={pin}", *settings, "GPU_RUNFILES_COMMAND=exec", *launcher]
    ours = " ".join(["env", *map(_for_a_shell, words), "env", _END_OF_OURS])
    for variable, daemon in MPI_AGENTS.items():
        theirs = environment.get(variable, "").rpartition(_END_OF_OURS)[2].strip()
        environment[variable] = f"{ours} {theirs or daemon}"


def _for_a_shell(word: str) -> str:
    """Open MPI splits the agent at spaces, and puts it in double quotes too."""
    return "".join(each if each.isalnum() or each in "+,-./:=@_~" else f"\\{each}" for each in word)
