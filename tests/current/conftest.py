from collections.abc import Iterator

import pytest

from support import current_stack
from support.bazel import Workspace, new_workspace


@pytest.fixture(scope="session")
def stack(tmp_path_factory) -> Iterator[Workspace]:
    """One workspace for the suite."""
    folder = tmp_path_factory.mktemp("current")
    with new_workspace(folder, current_stack.downloads(), is_large=True) as workspace:
        current_stack.set_up(workspace)
        yield workspace
