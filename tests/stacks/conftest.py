from collections.abc import Iterator

import pytest

from support import current_stack, python_targets, stacks
from support.bazel import Workspace, new_workspace


@pytest.fixture(scope="session", params=stacks.STACKS, ids=str)
def stack(request) -> stacks.Stack:
    return request.param


@pytest.fixture(scope="session")
def on_stack(stack, tmp_path_factory) -> Iterator[Workspace]:
    """One workspace and one Bazel server for each stack, one at a time."""
    with new_workspace(tmp_path_factory.mktemp("stack"), current_stack.downloads()) as workspace:
        stacks.set_up(workspace, stack)
        with workspace.configured(f"build {python_targets.with_zipper()}"):
            yield workspace
