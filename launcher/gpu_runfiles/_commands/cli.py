"""The command line."""

import argparse
import os
import sys
from pathlib import Path

from gpu_runfiles._formats.errors import exit_on_error


# Each command imports its own code, since the others' dependencies are slow to load.
def _lock(options: argparse.Namespace) -> None:
    from gpu_runfiles._lock.command import lock
    from gpu_runfiles._lock.upgrade import Upgrade

    upgrade = Upgrade(options.upgrade, tuple(options.upgrade_package))
    lock(
        options.file,
        check=options.check,
        with_urls=not options.no_urls,
        upgrade=upgrade,
        output=options.output,
    )


def _run(options: argparse.Namespace) -> None:
    from gpu_runfiles._commands.run import run

    run(options.sdk, options.allow_host, options.command)


def _doctor(options: argparse.Namespace) -> None:
    from gpu_runfiles._commands import unpacked
    from gpu_runfiles._commands.doctor.command import doctor

    found = unpacked.plan(options.sdk, [])
    resolved = found.resolve(dict(os.environ))
    sys.exit(doctor(resolved, found.planned.inventory, options.json, options.ignore))


def _check(options: argparse.Namespace) -> None:
    from gpu_runfiles._commands import unpacked
    from gpu_runfiles._commands.check.command import check

    found = unpacked.plan(options.sdk, [])
    sys.exit(check(found.resolve(dict(os.environ)), found.planned.inventory))


def _bazelrc(_options: argparse.Namespace) -> None:
    from gpu_runfiles._commands.bazelrc import bazelrc

    print(bazelrc(os.environ))


def _add_sdk_option(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--sdk",
        action="append",
        default=[],
        metavar="DIR",
        help="an unpacked SDK or a folder of wheels; repeatable (default: this Python's wheels)",
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gpu-runfiles", description="Run on a pinned CUDA or ROCm SDK, and on no other."
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    lock = commands.add_parser("lock", help="write gpu.lock.json beside gpu.yaml")
    lock.set_defaults(work=_lock)
    lock.add_argument("file", nargs="?", type=Path, default="gpu.yaml", help="default: gpu.yaml")
    mode = lock.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="only fail if the lock is out of date")
    mode.add_argument(
        "--upgrade", action="store_true", help="move all pins to the newest that gpu.yaml allows"
    )
    mode.add_argument(
        "--upgrade-package",
        action="append",
        default=[],
        metavar="NAME",
        help="move this package's pin and keep the others; repeatable",
    )
    lock.add_argument("--no-urls", action="store_true", help="leave addresses out of the lock")
    lock.add_argument(
        "--output", type=Path, metavar="LOCK", help="default: gpu.lock.json beside the file"
    )

    run = commands.add_parser("run", help="launch a command on unpacked SDKs")
    run.set_defaults(work=_run)
    _add_sdk_option(run)
    run.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="GLOB",
        help="a GPU library that may be the host's; repeatable",
    )
    run.add_argument("command", nargs="+", metavar="COMMAND", help="put -- before it")

    doctor = commands.add_parser(
        "doctor", help="say where everything comes from, and what is wrong"
    )
    doctor.set_defaults(work=_doctor)
    _add_sdk_option(doctor)
    doctor.add_argument("--json", action="store_true", help="print it for scripts")
    doctor.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="CODE[:GLOB]",
        help="accept the findings with this code, for the files that match; repeatable",
    )

    check = commands.add_parser("check", help="run one real operation for each library")
    check.set_defaults(work=_check)
    _add_sdk_option(check)

    bazelrc = commands.add_parser("bazelrc", help="print this machine's flags for GPU tests")
    bazelrc.set_defaults(work=_bazelrc)
    return parser


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    exit_on_error(lambda: options.work(options))
