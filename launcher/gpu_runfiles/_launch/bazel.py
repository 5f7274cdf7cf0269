"""The launcher of a Bazel target. rules/stub.sh.tpl starts it."""

import json
import os
import sys
from typing import Any, NoReturn

import runfiles

from gpu_runfiles._errors import UserError, exit_on_error
from gpu_runfiles._launch import commands, environment, process
from gpu_runfiles._launch.plan import Target

_CANNOT_START = 127


class _Runfiles:
    """One program's runfiles: a directory or a manifest."""

    def __init__(self, location: str) -> None:
        if os.path.isdir(location):
            self.location = os.path.realpath(location)
            self._files = runfiles.CreateDirectoryBased(self.location)
        else:
            self.location = os.path.join(
                os.path.realpath(os.path.dirname(location)), os.path.basename(location)
            )
            self._files = runfiles.CreateManifestBased(self.location)

    def locate(self, runfile: str) -> str:
        path = self._files.Rlocation(runfile, source_repo="")
        if path is None or not os.path.exists(path):
            raise UserError(
                f"the runfile {runfile} is missing from {self.location}, so the program was not"
                " started. Build the target or unpack its release again, and keep all its runfiles."
            )
        return os.path.abspath(path)

    def announce(self, inherited: dict[str, str]) -> None:
        """Makes the program use these runfiles, and not those of a parent."""
        announced = inherited.get("RUNFILES_DIR")
        if announced and os.path.realpath(announced) == self.location:
            manifest = inherited.get("RUNFILES_MANIFEST_FILE")
            if not manifest or manifest.startswith(announced):
                return
        for name in ("RUNFILES_MANIFEST_FILE", "RUNFILES_MANIFEST_ONLY", "PYTHON_RUNFILES"):
            inherited.pop(name, None)
        for name, value in self._files.EnvVars().items():
            inherited.pop(name, None)
            if value:
                inherited[name] = value


def _launch(
    location: str, plan: str, ignored_signals: str, path: str, locale: str, *arguments: str
) -> NoReturn:
    inherited = dict(os.environ)
    # Python sets LC_CTYPE in a C locale, and a wrapper such as pyenv's adds to PATH.
    inherited.pop("LC_CTYPE", None)
    if locale:
        inherited["LC_CTYPE"] = locale[1:]
    if "PATH" in inherited:
        inherited["PATH"] = path

    files = _Runfiles(location)
    files.announce(inherited)
    target: Target = _read_json(files.locate(plan))
    program = files.locate(target["program"])
    rows = [("include", files.locate(target["table"]))]
    loader = files.locate(target["loader"])
    setting = environment.Setting(target["plan"], rows, files.locate, loader, target["env"])
    if inherited.get(commands.VARIABLE):
        commands.run(setting, _read_json(files.locate(target["inventory"])), inherited, arguments)
    launched = environment.build(setting, program, inherited)
    if target["gpus"] is not None:
        from gpu_runfiles._gpus import testing  # Here, so that a binary doesn't pay for it.

        testing.prepare(launched, setting, target["label"], target["gpus"])
    command = [program, *arguments]
    if target["is_python"] and _asks_for_the_hosts_python(program):
        command.insert(0, sys.executable)
    process.become(command[0], command, launched, int(ignored_signals or "0", 16))


def _asks_for_the_hosts_python(program: str) -> bool:
    """rules_python's bootstrap does, only to start the toolchain's. A host may have none."""
    with open(program, "rb") as file:
        return file.readline(64) == b"#!/usr/bin/env python3\n"


def _read_json(path: str) -> Any:
    with open(path, "rb") as file:
        try:
            return json.load(file)
        except ValueError:
            raise UserError(f"{path} is damaged. Build the target again.") from None


def main() -> None:
    exit_on_error(lambda: _launch(*sys.argv[1:]), _CANNOT_START)
