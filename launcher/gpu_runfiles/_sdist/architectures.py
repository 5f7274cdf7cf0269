"""Makes a project's build compile for the target's architectures, and for no others."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from gpu_runfiles._launch.roots import ON_PATH

# Many a setup.py has a list of its own, and reads no variable.
_NVCC = """#!/bin/sh
is_value=
for word do
  shift
  case $is_value$word in
    yes:*) is_value= ;;
    -gencode | --generate-code | -arch | --gpu-architecture | -code | --gpu-code) is_value=yes: ;;
    -gencode=* | --generate-code=* | -arch=* | --gpu-architecture=* | -code=* | --gpu-code=*) ;;
    *) set -- "$@" "$word" ;;
  esac
done
exec {command} "$@"
"""


def variables(archs: Sequence[str], root: Path) -> dict[str, str]:
    """Takes names such as sm_90, compute_80 and gfx942, and a folder that it may make."""
    amds = [name for name in archs if name.startswith("gfx")]
    nvidias = [name for name in archs if name not in amds]
    found: dict[str, str] = {}
    if amds:
        found |= dict.fromkeys(("GPU_ARCHS", "GPU_TARGETS", "PYTORCH_ROCM_ARCH"), ";".join(amds))
    if nvidias:
        found["TORCH_CUDA_ARCH_LIST"] = ";".join(map(_for_torch, nvidias))
        found["CUDAARCHS"] = ";".join(map(_for_cmake, nvidias))
    if nvidias and "CUDACXX" in os.environ:
        found |= _with_own_nvcc(nvidias, root)
    return found


def _for_torch(name: str) -> str:
    kind, _, number = name.partition("_")
    return re.sub(r"(\d\D*)$", r".\1", number) + ("+PTX" if kind == "compute" else "")


def _for_cmake(name: str) -> str:
    kind, _, number = name.partition("_")
    return f"{number}-{'virtual' if kind == 'compute' else 'real'}"


def _with_own_nvcc(archs: Sequence[str], root: Path) -> dict[str, str]:
    """Makes a root that differs from $CUDA_HOME in its nvcc alone."""
    home = Path(os.environ["CUDA_HOME"])
    flags = [f"--generate-code=arch=compute_{name.partition('_')[2]},code={name}" for name in archs]
    for folder in ("bin", ON_PATH):
        (root / folder).mkdir(parents=True)
        (root / folder / "nvcc").write_text(
            _NVCC.format(command=shlex.join([os.environ["CUDACXX"], *flags]))
        )
        (root / folder / "nvcc").chmod(0o755)
    for path in (*home.iterdir(), *home.glob("bin/*")):
        link = root / path.relative_to(home)
        if not link.exists():
            link.symlink_to(path)
    same = [name for name, value in os.environ.items() if value == str(home)]
    return {
        **dict.fromkeys(same, str(root)),
        "CUDACXX": f"{root}/bin/nvcc",
        "PATH": f"{root}/{ON_PATH}:{os.environ['PATH']}",
    }
