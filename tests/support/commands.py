"""Runs commands, and shows all of their output when they don't end as expected."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if "GPU_RUNFILES" not in name}


def run(
    command: Sequence[object],
    *,
    fails: bool | None = False,
    env: Mapping[str, object] | None = None,
    inherit: bool = True,
    **options,
) -> subprocess.CompletedProcess[str]:
    """`env` is added to this process's environment, or with `inherit=False` is all of it.

    With `fails=None` the command may end either way.
    """
    environment = clean_environment() if inherit else {}
    environment |= {name: str(value) for name, value in (env or {}).items()}
    words = [str(word) for word in command]
    result = subprocess.run(words, env=environment, capture_output=True, text=True, **options)
    assert fails in (None, result.returncode != 0), (
        f"{words} ended with {result.returncode}\n{result.stdout}\n{result.stderr}"
    )
    return result


def refusal(command: Sequence[object], **options) -> str:
    """Returns the message of a command that must fail without a Python traceback."""
    message = run(command, fails=True, **options).stderr
    assert "Traceback" not in message, message
    return message


def tracked(*patterns: str) -> list[str]:
    """Returns the files that a commit of the working tree would hold."""
    names = run(["git", "ls-files", "-co", "--exclude-standard", *patterns], cwd=REPOSITORY).stdout
    return [name for name in names.splitlines() if (REPOSITORY / name).exists()]
