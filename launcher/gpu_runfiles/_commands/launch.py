"""The launcher of a Bazel target. rules/private/launch/stub.sh.tpl starts it."""

import marshal
import os
import sys
import typing
from typing import Any, NoReturn

from gpu_runfiles._commands import program_command
from gpu_runfiles._formats.errors import UserError, exit_on_error
from gpu_runfiles._formats.plan import Target
from gpu_runfiles._formats.variables import PYTHON, STANDARD_LIBRARY, TARGET
from gpu_runfiles._launch import cluster, environment, interpreter, process
from gpu_runfiles._launch.locating import Runfiles

_CANNOT_START = 127
_RUN_SCRIPT = "import sys; sys.path.insert(0, sys.argv.pop(1)); __import__('start').run_script()"


def _launch(
    role: str,
    location: str,
    plan: str,
    ignored_signals: str,
    path: str,
    locale: str,
    *arguments: str,
) -> NoReturn:
    """`role` is that of the stub: "program", "python" for NAME.python, or "child" for its copy
    that is `sys.executable`. A process that comes from another machine makes it "moved"."""
    inherited = _as_the_stub_got_it(path, locale)
    files = Runfiles(location)
    target: Target = _read(files.locate(plan))
    asked = ""
    if moved := inherited.get(cluster.MOVED, ""):
        role = "moved"
    else:
        files.announce(inherited)
        asked = program_command.take(inherited)
    own = _own_variables(target, inherited) if role in ("child", "moved") else target["env"]
    rows = [("include", files.locate(target["table"]))]
    loader, site = files.locate(target["loader"]), files.locate(target["site"])
    package = os.path.dirname(target["loader"])

    def in_package(name: str) -> str:
        return files.locate(f"{package}/{name}")

    resolved = environment.ResolvedPlan(
        target["plan"], rows, files.locate, loader, inherited, own, site, in_package
    )
    if asked in ("check", "doctor"):
        # The other arguments are the program's: Bazel passes a target's `args` in any case.
        inventory = _read(files.locate(target["inventory"]))
        program_command.examine(asked, resolved, inventory, as_json="--json" in arguments)
    if asked and not arguments:
        raise UserError(f"{program_command.VARIABLE}=exec runs the arguments. Add a command.")

    if moved or asked:
        command = list(arguments)
        program = moved or resolved.find(arguments[0])
    else:
        program = files.locate(target["program"]) if role == "program" else sys.executable
        command = [program, *arguments]
    launched = environment.build(resolved, program, [files.locate(target["stub"])])
    launched[TARGET] = target["label"]
    if python := target["interpreter"]:
        launched[PYTHON] = files.locate(python["stub"])
    if target["is_python"]:
        # start.py has chosen where this process imports from.
        launched[STANDARD_LIBRARY] = os.path.dirname(typing.__file__)
        environment.offer_sitecustomize(launched, site)
    is_program = role == "program" and not asked
    if target["gpus"] is not None and not moved:
        from gpu_runfiles._testing.environment import prepare  # A binary doesn't pay for it.

        prepare(launched, resolved, target["label"], target["gpus"] if is_program else 0)
    if is_program and target["is_python"] and _asks_for_the_hosts_python(program):
        # The stub has put the bundle first on the path, and start.py is in it.
        command[:0] = [program := sys.executable, "-c", _RUN_SCRIPT, sys.path[0]]
    elif python and role in ("child", "python") and not asked:
        command[0] = program = interpreter.prepare(launched, python, files)
    started = (program, command) if moved else process.with_run_under(program, command, launched)
    process.become(*started, launched, int(ignored_signals or "0", 16))


def _as_the_stub_got_it(path: str, locale: str) -> dict[str, str]:
    """Python sets LC_CTYPE in a C locale, and a wrapper such as pyenv's adds to PATH."""
    inherited = dict(os.environ)
    inherited.pop("LC_CTYPE", None)
    if locale:
        inherited["LC_CTYPE"] = locale[1:]
    if "PATH" in inherited:
        inherited["PATH"] = path
    return inherited


def _own_variables(target: Target, inherited: dict[str, str]) -> dict[str, str]:
    """A parent may give its child other values than the target's `env`, but no host's toolkit."""
    exported = {each["variable"] for each in target["plan"]["exports"]}
    return {
        name: value if name in exported else inherited.get(name, value)
        for name, value in target["env"].items()
    }


def _asks_for_the_hosts_python(program: str) -> bool:
    """rules_python's bootstrap does, only to start the toolchain's. A host may have none."""
    with open(program, "rb") as file:
        return file.readline(64) == b"#!/usr/bin/env python3\n"


def _read(path: str) -> Any:
    with open(path, "rb") as file:
        try:
            return marshal.loads(file.read())
        except (EOFError, TypeError, ValueError):
            raise UserError(f"{path} is damaged. Build the target again.") from None


def main() -> None:
    exit_on_error(lambda: _launch(*sys.argv[1:]), _CANNOT_START)
