"""The build actions: `scan OUTPUT LISTING` for an SDK or a wheel, `plan REQUEST` for a target."""

import json
import marshal
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gpu_runfiles._formats import table
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._plan import planner, trees
from gpu_runfiles._plan.scan import Scan


def _scan(output: str, listing: str) -> None:
    """Each line of the listing is a runfile, a tab and its path."""
    lines = Path(listing).read_text("utf-8").splitlines()
    Scan().save(dict(line.split("\t") for line in lines), output)


def _plan(request_path: str) -> None:
    request = json.loads(Path(request_path).read_text("utf-8"))
    scan = Scan()
    parts = {
        role: [trees.Part(scan.load(each.pop("output")), **each) for each in scans]
        for role, scans in request["scans"].items()
    }
    (loader,) = parts.pop("loader")[0].files.values()
    found = trees.sort(**parts, merged_root=dict.fromkeys(request["wheel_root"], ""))
    try:
        planned = planner.make_plan(found, request["allow_host"], loader, scan)
        planned.require_loadable()
    except UserError as error:
        raise UserError(f"{request['target']['label']}: {error}") from None
    outputs = request["outputs"]
    Path(outputs["table"]).write_bytes(table.encode(planned.rows))
    _write(outputs["inventory"], planned.inventory)
    _write(outputs["plan"], {**request["target"], "plan": planned.plan})


def _write(path: str, content: Mapping[str, Any]) -> None:
    """The launcher can read marshal's format without importing anything.

    Every Python reads its version 2, whose bytes don't depend on which objects are shared.
    """
    Path(path).write_bytes(marshal.dumps(dict(content), 2))


def run(command: str, *arguments: str) -> None:
    _scan(*arguments) if command == "scan" else _plan(*arguments)
