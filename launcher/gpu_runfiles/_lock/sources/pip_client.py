"""Runs pip so that it resolves for a platform, whichever machine it is on and whoever set it up.

uv can do that by itself, but it reads none of pip's settings for indexes, logins and certificates.
"""

import ast
import json
import os
import subprocess
from collections.abc import Mapping, Sequence

import pip

from gpu_runfiles._host import python
from gpu_runfiles._lock.model import Platform

# Most SDK wheels are for any Python.
DEFAULT_PYTHON = "3.12"
# These say where the indexes are and how to reach them. Any other would change the result.
_SETTINGS = """
    cache-dir cert client-cert extra-index-url find-links index-url keyring-provider no-cache-dir
    no-index proxy trusted-host
"""
# pip's --platform chooses among files, and leaves markers to be evaluated for this machine.
# Under Bazel the interpreter may not know where pip is.
_START = """
import sys
sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]
import json, runpy
from pip._vendor.packaging import markers
values = json.loads(sys.argv.pop(1))
markers.default_environment = values.copy
runpy.run_module("pip", run_name="__main__")
"""


def markers(platform: Platform, python: str) -> dict[str, str]:
    return {
        "implementation_name": "cpython",
        "implementation_version": f"{python}.0",
        "os_name": "posix",
        "platform_machine": platform.machine,
        "platform_python_implementation": "CPython",
        "platform_release": "5.15.0",
        "platform_system": "Linux",
        "platform_version": "",
        "python_full_version": f"{python}.0",
        "python_version": python,
        "sys_platform": "linux",
    }


def users_settings(platform: Platform) -> dict[str, str]:
    listed = _run(markers(platform, DEFAULT_PYTHON), ["config", "list"], os.environ).stdout
    values = dict(line.split("=", 1) for line in listed.splitlines() if "=" in line)
    return {
        name: ast.literal_eval(values[f"{section}.{name}"])
        for section in ("global", "install", ":env:")
        for name in _SETTINGS.split()
        if f"{section}.{name}" in values
    }


def resolve(
    platform: Platform, python: str, settings: Mapping[str, str], arguments: Sequence[str]
) -> subprocess.CompletedProcess[str]:
    """The standard output is pip's installation report."""
    environment = {name: value for name, value in os.environ.items() if name[:4] != "PIP_"}
    environment["PIP_CONFIG_FILE"] = os.devnull
    environment |= {f"PIP_{name.upper().replace('-', '_')}": settings[name] for name in settings}
    series = ["manylinux1", "manylinux2010", "manylinux2014"]
    series += [*(f"manylinux_2_{minor}" for minor in range(5, 43)), "linux"]
    command = ["install", "--dry-run", "--quiet", "--report=-", "--ignore-installed", "--no-input"]
    command += ["--only-binary=:all:", "--disable-pip-version-check", "--retries=2", "--timeout=60"]
    command += [f"--python-version={python}.0", "--implementation=cp"]
    command += [f"--platform={name}_{platform.machine}" for name in series]
    return _run(markers(platform, python), [*command, *arguments], environment)


def _run(
    values: Mapping[str, str], arguments: Sequence[str], environment: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    folder = os.path.dirname(os.path.dirname(pip.__file__))
    command = [python.real(), "-c", _START, folder, json.dumps(values)]
    return subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True)
