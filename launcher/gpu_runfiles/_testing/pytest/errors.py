"""Fails a pytest run for a reason that no test has."""

import pytest


def report_error(session: pytest.Session, title: str, message: str) -> None:
    """Fails the run. Only a collection error reaches the XML report without a test of its own."""
    report = pytest.CollectReport(title, "failed", message, result=[])
    session.config.hook.pytest_collectreport(report=report)
