"""Programs from conda-forge, and the address that conda's clients use for it."""

import os
from pathlib import Path

from toolbox import cache

_MIRROR_VARIABLE = "GPU_RUNFILES_MIRROR_CONDA_FORGE"


def client_python() -> Path:
    return cache.python_with("conda-client", ["py-rattler==0.30.0", "PyYAML==6.0.5"])


def _ask_client(*arguments: str | Path) -> str:
    script = Path(__file__).with_name("conda_client.py")
    return cache.run([client_python(), "-I", script, *arguments])


def mirror() -> dict[str, str]:
    """Returns the variable that says where this repository's conda archives are."""
    return {_MIRROR_VARIABLE: os.environ.get(_MIRROR_VARIABLE) or _ask_client("address").strip()}


def prefix_with(name: str, *specs: str) -> Path:
    """Returns a conda prefix in which these are installed."""

    def build(path: Path) -> None:
        _ask_client("install", mirror()[_MIRROR_VARIABLE], path, *specs)

    wanted = ", ".join(specs)
    return cache.folder(name, wanted, f"{wanted} from conda-forge", build)
