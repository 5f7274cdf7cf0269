"""Starts pytest on a Bazel test's files."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

# In pytest's order. The shared ones count only if they have a section for it.
_OWN_CONFIGURATIONS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_CONFIGURATIONS = ("pyproject.toml", "tox.ini", "setup.cfg")
_SECTION = re.compile(rb"^\s*(\[\s*(tool[.:])?|tool\.)pytest\s*[].]", re.MULTILINE)


def run(runfiles: str, tests: Sequence[str]) -> NoReturn:
    """`tests` are names in the runfiles directory."""
    # Without this file Bazel says that sharding is not supported, whatever else went wrong.
    if status_file := os.environ.get("TEST_SHARD_STATUS_FILE"):
        Path(status_file).touch()
    try:
        import pytest
    except ModuleNotFoundError as error:
        sys.exit(
            f"gpu_runfiles: this test has `pytest = True`, but {error.name} is not among its"
            ' dependencies. Add pytest with all that it needs to `deps`, as in "@pip//pytest".'
        )
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    status = pytest.main([*_arguments(Path(runfiles), tests), *sys.argv[1:]])
    # The Bazel plugin has failed a target with no tests, so this is an empty shard or selection.
    sys.exit(0 if status == pytest.ExitCode.NO_TESTS_COLLECTED else int(status))


def _arguments(runfiles: Path, tests: Sequence[str]) -> list[str]:
    files = [runfiles / test for test in tests]
    root = os.path.commonpath([runfiles / test.partition("/")[0] for test in tests])
    arguments = [
        *("-p", "gpu_runfiles._testing.pytest.bazel"),
        # Left alone, pytest looks above the runfiles, where an unsandboxed test has the sources.
        *("-c", str(_configuration(runfiles, files) or os.devnull)),
        f"--rootdir={root}",
        f"--confcutdir={root}",
        # It says so of this package where the interpreter has a copy installed.
        "-Wignore:Module already imported so cannot be rewritten",
    ]
    if scratch := os.environ.get("TEST_TMPDIR"):
        arguments += [f"--basetemp={scratch}/pytest", "-o", f"cache_dir={scratch}/pytest_cache"]
    if report := os.environ.get("XML_OUTPUT_FILE"):
        arguments.append(f"--junitxml={report}")
    return [*arguments, *map(str, files)]


def _configuration(runfiles: Path, files: Sequence[Path]) -> Path | None:
    """Returns the nearest one above all the files, or else above any of them."""
    shared = Path(os.path.commonpath([file.parent for file in files]))
    folders = [shared, *shared.parents, *(folder for file in files for folder in file.parents)]
    for folder in folders:
        if folder.is_relative_to(runfiles):
            for name in _OWN_CONFIGURATIONS + _SHARED_CONFIGURATIONS:
                path = folder / name
                if path.is_file() and (
                    name in _OWN_CONFIGURATIONS or _SECTION.search(path.read_bytes())
                ):
                    return path
    return None
