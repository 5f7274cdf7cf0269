"""The tool of the build's actions. Its argument is a file, whose first line names one."""

import contextlib
import importlib
import io
import json
import sys
from pathlib import Path

# A worker has no sandbox, and bytecode would stay behind in the runfiles.
sys.dont_write_bytecode = True

from gpu_runfiles._formats.errors import exit_on_error  # noqa: E402

PACKAGES = dict.fromkeys(("merge", "plan", "replan", "require", "scan", "stub"), "_plan")
PACKAGES["bytecode"] = "_bytecode"


def run(command: str, *arguments: str) -> None:
    action = importlib.import_module(f"gpu_runfiles.{PACKAGES.get(command, '_release')}.action")
    exit_on_error(lambda: action.run(command, *arguments))


def serve() -> None:
    """Is one of Bazel's persistent workers."""
    for line in sys.stdin.buffer:
        status: object = 0
        with contextlib.redirect_stderr(io.StringIO()) as said:
            try:
                run(*json.loads(line)["arguments"])
            except SystemExit as ending:
                status = ending.code
        print(json.dumps({"exitCode": status, "output": said.getvalue()}), flush=True)


if sys.argv[1] == "--persistent_worker":
    serve()
else:
    run(*Path(sys.argv[1].removeprefix("@")).read_text("utf-8").splitlines())
