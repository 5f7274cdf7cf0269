"""Planning PyTorch's wheels, and importing it on them."""

from pathlib import Path

from benchmarks.measure import compare, install_package, peak_megabytes, seconds
from support.commands import run
from support.probe import environment_of
from toolbox import cache

# What Bazel gives the two actions, with all the wheels in one scan.
LISTING = """
import json, sys
from gpu_runfiles._commands import folders, site_packages, walk
wheels, loader = site_packages.read(0, sys.argv[1], walk.Walker()).files, folders.LOADER
wheels = {name: path for name, path in wheels.items() if not name.endswith((".h", ".hpp", ".cuh"))}
for name, files in ("own", wheels), ("loader", {"loader": loader}):
    open(f"{name}.listing", "w").writelines(f"{one}\\t{path}\\n" for one, path in files.items())
unsorted = {"kind": "tree_artifact", "label": ""}
described = {name: [{"scan": name, **unsorted}] for name in ("own", "loader")}
packages = {"sdks": [], "nested": [], **described}
outputs = {name: name for name in ("plan", "table", "inventory")}
request = {"allow_host": [], "namesakes": [], "packages": packages, "outputs": outputs}
request |= {"stub": "", "target": {"label": ""}}
json.dump(request | {"merges": {"root": ["root", "own"]}}, open("request", "w"))
"""


def main(scratch: Path) -> None:
    python = cache.python_with("torch", ["torch==2.14.1", "numpy"])
    (site,) = python.parents[1].glob("lib/*/site-packages")
    ours = install_package(scratch)
    own_cache = {"XDG_CACHE_HOME": scratch}
    run([ours / "python", "-I", "-c", LISTING, site], cwd=scratch, env=own_cache)
    action = "import sys; from gpu_runfiles._plan.action import run; run(*sys.argv[1:])"
    tool = [ours / "python", "-I", "-c", action]
    scan, plan = [*tool, "scan", "own", "own.listing"], [*tool, "plan", "request"]
    run([*tool, "scan", "loader", "loader.listing"], cwd=scratch)
    launcher = [ours / "gpu-runfiles", "run", "--sdk", site, "--"]
    launched = environment_of(launcher, env=own_cache)

    def import_torch(*prefix: object, **options) -> float:
        return seconds(lambda: run([*prefix, python, "-c", "import torch"], cwd=scratch, **options))

    import_torch()
    for title, command in ("Scanning", scan), ("Planning", plan):
        compare(
            f"{title} torch's wheels, against importing torch",
            lambda command=command: seconds(lambda: run(command, cwd=scratch)),
            import_torch,
            rounds=7,
        )
        print(f"Its peak memory: {peak_megabytes(command, cwd=scratch):.0f} MB")
    compare(
        "Importing torch under the loader, against a plain environment",
        lambda: import_torch(env=launched),
        import_torch,
        rounds=15,
    )
    compare(
        "The same through a second `gpu-runfiles run`",
        lambda: import_torch(*launcher, env=own_cache),
        import_torch,
        rounds=21,
    )
