"""Launches a command on wheels that each have a repository of their own, as under Bazel.

Usage: probe_wheels.py RUNFILES COMMAND…   The repository named "sdk" is an SDK.
"""

import os
import sys
from pathlib import Path

import gpu_runfiles
from gpu_runfiles._launch import environment, process
from gpu_runfiles._plan import planner, trees

root, command = Path(sys.argv[1]), sys.argv[2:]
files = {str(path.relative_to(root)): str(path) for path in root.rglob("*") if path.is_file()}
sdk = {name: files.pop(name) for name in list(files) if name.startswith("sdk/")}
loader = str(Path(gpu_runfiles.__file__).with_name("libgpu_runfiles.so"))
plan, rows = planner.make_plan(
    [*trees.sdk_trees([("@sdk", sdk)]), *trees.wheel_trees(files)], [], loader
)
launched = environment.build(
    plan,
    rows,
    locate=lambda runfile: str(root / runfile),
    loader_path=loader,
    program=command[0],
    inherited=os.environ,
    own={},
)
process.become(command[0], command, launched, ignored_signals=0)
