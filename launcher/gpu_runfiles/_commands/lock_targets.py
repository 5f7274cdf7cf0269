"""What the two targets of `gpu_lock` run. `path` is gpu.yaml's, from the workspace's root."""

import os
import sys
from pathlib import Path

from gpu_runfiles._commands import cli
from gpu_runfiles._formats.errors import UserError, exit_on_error
from gpu_runfiles._launch.locating import Runfiles
from gpu_runfiles._lock.command import lock


def update(path: str, *, urls: bool, again: str, is_external: bool) -> None:
    def enter_workspace() -> None:
        if is_external:
            raise UserError(f"{path} belongs to another module. Update its lock in that module.")
        if "BUILD_WORKSPACE_DIRECTORY" not in os.environ:
            raise UserError(f"this writes into the workspace, which Bazel names. Run: {again}")
        os.chdir(os.environ["BUILD_WORKSPACE_DIRECTORY"])

    exit_on_error(enter_workspace)
    cli.main(["lock", f"./{path}", *([] if urls else ["--no-urls"]), *sys.argv[1:]])


def test(path: str, *, urls: bool, again: str, runfile: str) -> None:
    location = os.environ.get("RUNFILES_MANIFEST_FILE") or os.environ["TEST_SRCDIR"]
    # From the root, messages name the files as the user knows them.
    os.chdir(Runfiles(location).locate(runfile).removesuffix(path))
    exit_on_error(lambda: lock(Path(path), check=True, with_urls=urls, again=again))
