"""What worked at a release still works.

Never edit the folders beside this file, not even to make a test pass: users have files like these.
A new release gets a new folder.
"""

import hashlib
import shutil
from pathlib import Path

import pytest

from support.commands import REPOSITORY, tracked

FOLDER = Path(__file__).parent

#: Each frozen folder, and a hash of the names and contents of its files.
FROZEN = {
    "a170fc9": "e8422eead9cc9db0",
    "format_1": "9e41b7591c75f295",
}


@pytest.mark.parametrize("name", FROZEN)
def test_a_frozen_folder_is_as_it_was(name):
    files = sorted(tracked(f"tests/compat/{name}"))
    content = b"\0".join(file.encode() + (REPOSITORY / file).read_bytes() for file in files)
    assert hashlib.sha256(content).hexdigest()[:16] == FROZEN[name]


@pytest.mark.parametrize("name", [path.parent.name for path in FOLDER.glob("*/MODULE.bazel")])
def test_a_frozen_workspace_passes_its_own_tests(workspace, name):
    shutil.copytree(FOLDER / name, workspace.folder, dirs_exist_ok=True)
    workspace.bazel("test", f"--override_module=gpu_runfiles={REPOSITORY}", "//...")
