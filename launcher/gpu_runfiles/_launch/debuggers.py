"""Keeps a debugging session going where a Python target is launched with a debugger running.

That happens where nothing of ours runs before the entry, and when pdb restarts a program.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn


def follows_children() -> bool:
    """debugpy and PyCharm's debugger attach to a child by themselves, and would end at `exec`."""
    return "pydevd" in sys.modules


def run_as_child(command: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    import subprocess  # The debugger has imported it, and has changed it for this.

    status = subprocess.call(command, env=environment, close_fds=False)
    sys.exit(status if status >= 0 else 128 - status)


def resumed(before_script: Sequence[str]) -> list[str]:
    """Takes the interpreter's arguments up to the script, and returns those for the next start."""
    words = list(before_script)
    module = words.index("-m") + 1 if "-m" in words[:-1] else None
    if module is None:
        return words
    if words[module] == "pdb" and "bdb" in sys.modules:
        commands = [*_breakpoint_commands(), "continue"]
        return [*words[: module + 1], *(f"--command={each}" for each in commands)]
    if words[module] == "debugpy" and follows_children():
        # A second one would find its port taken.
        return words[: module - 1]
    return words


def _breakpoint_commands() -> list[str]:
    commands = []
    for point in sys.modules["bdb"].Breakpoint.bpbynumber:
        if point and point.enabled:
            kind = "tbreak" if point.temporary else "break"
            condition = f", {point.cond}" if point.cond else ""
            commands.append(f"{kind} {point.file}:{point.line}{condition}")
    return commands
