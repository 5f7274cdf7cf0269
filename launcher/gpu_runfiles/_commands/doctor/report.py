"""What `doctor` reports. `--json` prints these fields under these names."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    message: str
    remedy: str


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    origin: str
    kind: str
    path: str
    status: str


@dataclass(frozen=True)
class Export:
    variable: str
    value: str | None
    inherited: str | None
    action: Literal["set", "replaced", "removed", "target"]


@dataclass(frozen=True)
class Driver:
    path: str
    #: The newest CUDA that it supports, such as "12.4", if it answered.
    cuda_version: str | None


@dataclass(frozen=True)
class DeviceRow:
    vendor: str
    index: int
    name: str
    architecture: str


@dataclass(frozen=True)
class Report:
    ok: bool
    libraries: list[Library]
    exports: list[Export]
    driver: Driver | None
    devices: list[DeviceRow]
    findings: list[Finding]
