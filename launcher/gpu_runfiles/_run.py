"""`gpu-runfiles run`: plans and launches a command on unpacked trees, with no Bazel."""

import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from gpu_runfiles._errors import UserError
from gpu_runfiles._launch import environment, loader, process
from gpu_runfiles._plan import planner, trees


def run(sdks: Sequence[str], allow_host: Sequence[str], command: Sequence[str]) -> NoReturn:
    inherited = _starting_environment()
    # Python ignores SIGPIPE and SIGXFSZ as it starts, so what the caller did with those is lost.
    ignores_children = signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN
    program = shutil.which(command[0])
    if program is None:
        raise UserError(f"there is no executable {command[0]!r}. Check its name and PATH.")
    folders = {f"sdk{index}": _sdk_folder(folder) for index, folder in enumerate(sdks)}
    listed = [(folder, dict(_files(name, folder))) for name, folder in folders.items()]
    loader_path = _installed_loader()
    plan, rows = planner.make_plan(trees.sdk_trees(listed), allow_host, loader_path)
    if not plan["exports"]:
        raise UserError(
            f"there is no CUDA or ROCm library in {' or '.join(sdks)}."
            " Give --sdk the folder of an unpacked SDK."
        )

    def locate(runfile: str) -> str:
        name, _, rest = runfile.partition("/")
        return os.path.join(folders[name], rest)

    launched = environment.build(
        plan,
        rows,
        locate=locate,
        loader_path=loader_path,
        program=program,
        inherited=inherited,
        own={},
    )
    process.become(program, command, launched, ignores_children << (signal.SIGCHLD - 1))


def _starting_environment() -> dict[str, str]:
    """Returns the environment without the LC_CTYPE that Python adds in a C locale."""
    inherited = dict(os.environ)
    at_start = Path("/proc/self/environ")
    if at_start.exists():
        inherited.pop("LC_CTYPE", None)
        for entry in os.fsdecode(at_start.read_bytes()).split("\0"):
            if entry.startswith("LC_CTYPE="):
                inherited["LC_CTYPE"] = entry.partition("=")[2]
    return inherited


def _sdk_folder(folder: str) -> str:
    if not os.path.isdir(folder):
        raise UserError(f"--sdk {folder} is not a folder. Give it that of an unpacked SDK.")
    return os.path.realpath(folder)


def _files(name: str, folder: str) -> Iterator[tuple[str, str]]:
    for parent, _, file_names in os.walk(folder):
        for file_name in file_names:
            path = os.path.join(parent, file_name)
            # A link that leads nowhere must be neither read nor exported.
            if os.path.isfile(path):
                yield name + path[len(folder) :], path


def _installed_loader() -> str:
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), loader.FILE_NAME)
    if not os.path.exists(path):
        raise UserError(f"{path} is missing. Install the package with pip, which compiles it.")
    return path
