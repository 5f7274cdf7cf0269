"""`bazel run` on a gpu_compile_commands target."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gpu_runfiles._formats.errors import UserError, exit_on_error

_PATH = re.compile(r"^(-I|-iquote|-isystem|--[\w-]+(?:-path|root)=)?(bazel-out|external)/")

#: A source, and its command. Paths are as in Bazel's actions.
_Entry = tuple[str, Sequence[str]]


def main(entries: Sequence[_Entry]) -> None:
    exit_on_error(lambda: _write(entries))


def _write(entries: Sequence[_Entry]) -> None:
    if not (workspace := os.environ.get("BUILD_WORKSPACE_DIRECTORY")):
        raise UserError("this writes into the workspace. Start it with `bazel run`.")
    execution_root = Path(os.getcwd().rpartition("/bazel-out/")[0])
    # The execution root links only those repositories that the last build used.
    parents = {"bazel-out": execution_root, "external": execution_root.parents[1]}

    def lasting(word: str) -> str:
        return _PATH.sub(lambda found: f"{found[1] or ''}{parents[found[2]]}/{found[2]}/", word)

    own = {
        os.path.join(workspace, lasting(source)): list(map(lasting, words))
        for source, words in entries
    }
    file = Path(workspace, "compile_commands.json").resolve()
    kept = [each for path, each in _read(file) if path not in own]
    added = [{"directory": workspace, "file": path, "arguments": own[path]} for path in own]
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.write_text(json.dumps([*kept, *added], indent=1) + "\n")
    draft.replace(file)
    print(f"Wrote {len(added)} entries to {file}, and kept {len(kept)}.")


def _read(file: Path) -> list[tuple[str, Any]]:
    """Returns each entry after its source's path."""
    try:
        entries = json.loads(file.read_bytes()) if file.exists() else []
        return [
            (os.path.normpath(os.path.join(each["directory"], each["file"])), each)
            for each in entries
        ]
    except (KeyError, TypeError, ValueError):
        raise UserError(f"{file} is no compilation database. Repair it, or remove it.") from None
