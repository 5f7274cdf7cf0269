"""Analysing a long chain of `cc_library` targets, with a launcher on top and with none."""

import functools
import os
from pathlib import Path

from benchmarks.measure import report, seconds, take_turns
from support import current_stack
from support.bazel import Workspace, new_workspace

BUILD = """
[
    cc_library(name = "l%d" % n, srcs = ["l%d.cc" % n], deps = ["l%d" % (n - 1)] if n else [],
               data = ["d%d_%d.txt" % (n, file) for file in range(10)])
    for n in range({length})
]
cc_binary(name = "plain", srcs = ["main.cc"], deps = ["l%d" % ({length} - 1)])
gpu_binary(name = "launched", binary = ":plain")
"""

# rules_cc allows no chain of over 1,750.
LENGTHS = SHORT, LONG = 1000, 1700


def analyse(workspace: Workspace, label: str) -> float:
    workspace.bazel("clean")
    return seconds(lambda: workspace.bazel("build", "--nobuild", label))


def main(scratch: Path) -> None:
    with new_workspace(scratch, current_stack.downloads(), is_large=True) as workspace:
        if "USE_BAZEL_VERSION" in os.environ:
            current_stack.set_up(workspace)
        # Bazel 9 walks the graph recursively, and its default stack is too small for such a chain.
        bazelrc = workspace.folder / ".bazelrc"
        bazelrc.write_text(f"{bazelrc.read_text()}\nstartup --host_jvm_args=-Xss64m\n")
        print(workspace.bazel("info", "release").stdout.strip())
        for length in LENGTHS:
            workspace.package(f"chain{length}", BUILD.format(length=length))
        subjects = {
            f"{length} {name}": functools.partial(analyse, workspace, f"//chain{length}:{name}")
            for length in LENGTHS
            for name in ("launched", "plain")
        }
        take_turns(subjects, 1)  # Until the JVM has compiled its hot code.
        times = take_turns(subjects, 5)
    for length in LENGTHS:
        title = f"Analysing a chain of {length:,} libraries, against one with no launcher"
        report(title, times[f"{length} launched"], times[f"{length} plain"])
    title = f"Analysing a chain of {LONG:,}, against {SHORT:,}"
    report(title, times[f"{LONG} launched"], times[f"{SHORT} launched"])
