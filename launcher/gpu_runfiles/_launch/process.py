"""Starts helper processes, and replaces this one with the program."""

# `signal` and `subprocess` would each take longer to import than all else that is done here.
import _signal  # type: ignore[import-not-found]
import errno
import os
from collections.abc import Mapping, Sequence
from typing import NoReturn

from gpu_runfiles._formats.errors import UserError


def output_of(command: Sequence[str], environment: Mapping[str, str]) -> str:
    """Runs `command`, and returns what it wrote to both streams."""
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)  # If it is ignored, waiting fails.
    reading, writing = os.pipe()
    redirections = [(os.POSIX_SPAWN_DUP2, writing, stream) for stream in (1, 2)]
    child = os.posix_spawn(command[0], list(command), environment, file_actions=redirections)
    os.close(writing)
    with open(reading, "rb") as pipe:
        output = pipe.read()
    os.waitpid(child, 0)
    return os.fsdecode(output)


def become(
    program: str, arguments: Sequence[str], environment: Mapping[str, str], ignored_signals: int
) -> NoReturn:
    """`ignored_signals` has bit N - 1 set if signal N was ignored before Python started."""
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGCHLD):
        ignored = ignored_signals >> (number - 1) & 1
        _signal.signal(number, _signal.SIG_IGN if ignored else _signal.SIG_DFL)
    try:
        os.execve(program, list(arguments), environment)
    except OSError as error:
        if error.errno == errno.ENOEXEC and _is_text(program):
            become("/bin/sh", ["sh", program, *arguments[1:]], environment, ignored_signals)
        raise UserError(
            f"can't start {program}: {error.strerror}. Check that it is executable on this"
            " machine, and that a script's #! line names an interpreter that exists."
        ) from None


def _is_text(program: str) -> bool:
    """A shell takes any such file for a script of its own."""
    with open(program, "rb") as file:
        return b"\0" not in file.readline(128)
