"""Planning PyTorch's wheels, and importing it on them."""

from pathlib import Path

from benchmarks.measure import compare, install_package, peak_megabytes, seconds
from support.commands import run
from support.probe import environment_of
from toolbox import cache

# The planning action's work, on a listing like the one that Bazel gives it.
LISTING = """
import json, sys
from gpu_runfiles import _unpacked
wheels = dict(_unpacked._wheels(0, sys.argv[1]))
root = _unpacked._cuda_root(wheels)
wheels = {name: path for name, path in wheels.items() if not name.endswith((".h", ".hpp", ".cuh"))}
with open("listing", "w") as listing:
    for title, files in (("dependencies", wheels), ("wheel root", root)):
        print(title, *map("\\t".join, files.items()), sep="\\n", file=listing)
loader = _unpacked.__file__.replace("_unpacked.py", "libgpu_runfiles.so")
outputs = {f"{name}_path": name for name in ("plan", "table", "inventory")}
json.dump({"allow_host": [], "loader_path": loader, "target": {}, **outputs}, open("request", "w"))
"""


def main(scratch: Path) -> None:
    python = cache.python_with("torch", ["torch==2.14.1", "numpy"])
    (site,) = python.parents[1].glob("lib/*/site-packages")
    ours = install_package(scratch)
    own_cache = {"XDG_CACHE_HOME": scratch}
    run([ours / "python", "-I", "-c", LISTING, site], cwd=scratch, env=own_cache)
    action = "from gpu_runfiles._plan.action import main; main()"
    plan = [ours / "python", "-I", "-c", action, "request", "listing"]
    launcher = [ours / "gpu-runfiles", "run", "--sdk", site, "--"]
    launched = environment_of(launcher, env=own_cache)

    def import_torch(*prefix: object, **options) -> float:
        return seconds(lambda: run([*prefix, python, "-c", "import torch"], cwd=scratch, **options))

    import_torch()
    compare(
        "Planning torch's wheels, against importing torch",
        lambda: seconds(lambda: run(plan, cwd=scratch)),
        import_torch,
        rounds=7,
    )
    print(f"Its peak memory: {peak_megabytes(plan, cwd=scratch):.0f} MB")
    compare(
        "Importing torch under the loader, against a plain environment",
        lambda: import_torch(env=launched),
        import_torch,
        rounds=15,
    )
    compare(
        "The same through `gpu-runfiles run`, which plans each time",
        lambda: import_torch(*launcher, env=own_cache),
        import_torch,
        rounds=5,
    )
