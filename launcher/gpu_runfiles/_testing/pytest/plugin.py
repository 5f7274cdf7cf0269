"""The pytest plugin: the `gpu` marker, and a check for leaks in a launched program."""

import os

import pytest

from gpu_runfiles._formats import table

NAME = "gpu_runfiles"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "gpu: needs a GPU; gpu_py_test skips it without `gpus`")
    if text := os.environ.get(table.VARIABLE):
        # Every pytest run in an environment imports this module, and few are launched.
        from gpu_runfiles._testing.pytest.leaks import LeakCheck

        config.pluginmanager.register(LeakCheck(text))
