"""Fails a pytest run in which `audit()` finds a leak."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from gpu_runfiles._host.audit import audit_with
from gpu_runfiles._testing.pytest.errors import report_error


class LeakCheck:
    """Reports each leak once, where it first appears."""

    def __init__(self, table: str) -> None:
        self._table = table
        self._reported: set[Path] = set()
        self._audited_size: bytes | None = None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if message := self._new_leaks("while the tests were imported"):
            report_error(session, "gpu_runfiles.audit", message)

    # Outermost, or an xfail marker would excuse the leak.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.when != "teardown" or not self._may_have_loaded_code():
            return
        if message := self._new_leaks(f"during {item.nodeid}"):
            report.longrepr = f"{message}\n\n{report.longreprtext}".rstrip()
            report.outcome = "failed"
            vars(report).pop("wasxfail", None)

    # Before the XML report is written.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if message := self._new_leaks("by the end of the run"):
            report_error(session, "gpu_runfiles.audit", message)
        passing = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if self._reported and session.exitstatus in passing:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _may_have_loaded_code(self) -> bool:
        """An audit reads every mapping, which takes longer than many tests do."""
        before, self._audited_size = self._audited_size, _size_of_libraries()
        return before is None or before != self._audited_size

    def _new_leaks(self, when: str) -> str | None:
        # A fixture may have emptied the environment, and then the SDK would count as a leak.
        leaks = [path for path in audit_with(self._table).leaks if path not in self._reported]
        if not leaks:
            return None
        self._reported.update(leaks)
        return (
            f"GPU libraries of the host were loaded {when}: {', '.join(map(str, leaks))}."
            " Load them by name, so that the SDK's are used, or let them in with allow_host."
        )


def _size_of_libraries() -> bytes | None:
    """Returns None where the kernel doesn't say, as under gVisor."""
    try:
        lines = Path("/proc/self/status").read_bytes().splitlines()
    except OSError:
        return None
    return next((line for line in lines if line.startswith(b"VmLib:")), None)
