"""The build action that plans one target: its arguments are a request and a listing."""

import json
import marshal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gpu_runfiles import _table
from gpu_runfiles._errors import UserError, exit_on_error
from gpu_runfiles._plan import planner, trees


def _read_listing(path: str) -> dict[str, dict[str, str]]:
    """Reads the groups of files: a line with a group's name, then RUNFILE, tab, PATH for each."""
    groups: dict[str, dict[str, str]] = {}
    files: dict[str, str] = {}
    for line in Path(path).read_text("utf-8").splitlines():
        runfile, tab, location = line.partition("\t")
        if tab:
            files[runfile] = location
        else:
            files = groups.setdefault(line, {})
    return groups


def _plan(request_path: str, listing_path: str) -> None:
    request = json.loads(Path(request_path).read_text("utf-8"))
    groups = _read_listing(listing_path)
    wheels = trees.wheel_trees(groups.pop("dependencies"), groups.pop("wheel root"))
    try:
        planned = planner.make_plan(
            [*trees.sdk_trees(groups.items()), *wheels],
            request["allow_host"],
            request["loader_path"],
        )
        planned.require_loadable()
    except UserError as error:
        raise UserError(f"{request['target']['label']}: {error}") from None
    Path(request["table_path"]).write_bytes(_table.encode(planned.rows))
    _write(request["inventory_path"], planned.inventory)
    _write(request["plan_path"], {**request["target"], "plan": planned.plan})


def _write(path: str, content: Mapping[str, Any]) -> None:
    """The launcher can read marshal's format without importing anything.

    Every Python reads its version 2, whose bytes don't depend on which objects are shared.
    """
    Path(path).write_bytes(marshal.dumps(dict(content), 2))


def main() -> None:
    exit_on_error(lambda: _plan(*sys.argv[1:]))
