"""The workspaces in examples/."""

import json
import shutil

from support.bazel import Workspace
from support.commands import REPOSITORY

FOLDER = REPOSITORY / "examples"


def copy_into(workspace: Workspace, name: str, more: str = "") -> None:
    """Replaces the workspace's root package, and adds `more` to the example's MODULE.bazel."""
    (workspace.folder / "gpu.lock.json").unlink(missing_ok=True)
    skipped = shutil.ignore_patterns("bazel-*", "gpu.lock.json", ".bazelrc")
    shutil.copytree(FOLDER / name, workspace.folder, ignore=skipped, dirs_exist_ok=True)
    for flags in (FOLDER / name).glob(".bazelrc"):
        ours = (workspace.folder / ".bazelrc").read_text()
        workspace.write({".bazelrc": f"{ours}\n{flags.read_text()}"})
    module = (FOLDER / name / "MODULE.bazel").read_text()
    workspace.write({"MODULE.bazel": module.replace('"../.."', json.dumps(str(REPOSITORY))) + more})
