"""`gpu_runfiles.environ()`."""

import os

from gpu_runfiles._formats import table
from gpu_runfiles._formats.variables import COMPILERS, INTERPRETERS, PREFER_HOST, PYTHON, ROOTS
from gpu_runfiles._launch.cluster import MPI_AGENTS
from gpu_runfiles._launch.exports import DRIVER_FOLDERS, EXPORTED, TEST_VARIABLES


def environ() -> dict[str, str]:
    """Returns the variables that keep a child with an environment of its own on this SDK.

    Outside a launched program there are none.

        subprocess.run(command, env={"LANG": "C", **gpu_runfiles.environ()})
    """
    if table.VARIABLE not in os.environ:
        return {}
    exported = [entry.partition(":")[0] for entry in os.environ.get(EXPORTED, "").split()]
    exported += os.environ.get(TEST_VARIABLES, "").split()
    own = ["LD_AUDIT", "GLIBC_TUNABLES", "GPU_RUNFILES_TRACE", table.VARIABLE, EXPORTED]
    own += [*MPI_AGENTS, PREFER_HOST, *((COMPILERS, "PATH") if COMPILERS in os.environ else ())]
    names = (*own, DRIVER_FOLDERS, INTERPRETERS, PYTHON, ROOTS, TEST_VARIABLES, *exported)
    return {name: os.environ[name] for name in names if name in os.environ}
