"""What a large repository feels: analysis, a cold build, a sandboxed test and a rerun."""

import functools
import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import ONE_STEP, TORCH, report, seconds, take_turns
from support import current_stack, release, wheel_repositories
from support.bazel import MODULE, Workspace, new_workspace

GPU_YAML = """
sdks:
  cuda:
    sources:
      - kind: pypi
        packages: ["cuda-toolkit[cublas,cudart,curand,nvcc,nvrtc]==13.0.3"]
"""

RULES = {"ours": "gpu_py_test", "plain": "py_test"}
TESTS_PER_PACKAGE = 10


class Repository:
    """Has the same tests under each of the rules."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._edits = itertools.count()
        self._flags = ["--test_output=errors"]
        workspace.lock(GPU_YAML)
        sdks = (workspace.folder / "MODULE.bazel").read_text().removeprefix(MODULE)
        if "USE_BAZEL_VERSION" in os.environ:
            current_stack.set_up(workspace, sdks)
            torch = 'alias(name = "torch", actual = "@pip//torch")'
        else:
            # CI's rules_python has no pip.parse that works without the registry.
            wheels = wheel_repositories.unpacked(TORCH[0]).values()
            wheel_repositories.declare(workspace, wheels, more=sdks)
            self._flags.append(release.hermetic_python(workspace))
            torch = f'py_library(name = "torch", deps = {wheel_repositories.deps(wheels)})'
        workspace.package("shared", torch)
        for name, rule in RULES.items():
            for number in range(2000 // TESTS_PER_PACKAGE):
                size = "200" if number < 200 // TESTS_PER_PACKAGE else "more"
                self._package(f"{name}/{size}/{number}", rule, 'deps = [":lib"]')
            for number in range(20 // TESTS_PER_PACKAGE):
                self._package(f"training/{name}/{number}", rule, 'deps = [":lib"]', ONE_STEP)
            sdk = f"{'sdks' if name == 'ours' else 'data'} = ['@cuda']"
            self._package(f"on_cuda/{name}", rule, sdk)

    def _package(self, name: str, rule: str, needs: str, code: str = "") -> None:
        tests = [f"t{number}" for number in range(TESTS_PER_PACKAGE)]
        build = 'py_library(name = "lib", srcs = ["lib.py"], deps = ["//shared:torch"])\n'
        build += "".join(f'{rule}(name = "{t}", srcs = ["{t}.py"], {needs})\n' for t in tests)
        sources = {f"{each}_py": code for each in ("lib", *tests)}
        self.workspace.package(name, build, **sources)

    def time(self, command: str, *arguments: str) -> float:
        return seconds(lambda: self.workspace.bazel(command, *self._flags, *arguments))

    def cold(self, *arguments: str) -> float:
        """Repositories stay fetched and the server stays warm. All else is done again."""
        self.workspace.bazel("clean")
        return self.time("build", *arguments)

    def heap_megabytes(self) -> float:
        used = self.workspace.bazel("info", "used-heap-size-after-gc").stdout
        return float(re.sub(r"\D", "", used))

    def test(self, label: str) -> float:
        """Times a second run. Bazel reuses the last test's sandbox, which favours a repeat."""
        self.time("test", "--nocache_test_results", label)
        return self.time("test", "--nocache_test_results", label)

    def rerun(self, package: str) -> float:
        self.time("test", "--nocache_test_results", f"//{package}:t0")
        self.workspace.write({f"{package}/t0.py": f"print({next(self._edits)})"})
        return self.time("test", f"//{package}:t0")


def compare(title: str, measure: Callable[[str], float], rounds: int) -> None:
    """Takes a function of a key of RULES. Its first round only warms up."""
    results = take_turns({name: functools.partial(measure, name) for name in RULES}, rounds + 1)
    show(title, {name: values[1:] for name, values in results.items()})


def show(title: str, results: dict[str, list[float]], unit: str = "s") -> None:
    report(f"{title}, against py_test", results["ours"], results["plain"], unit)


def analysis(repository: Repository) -> None:
    heaps: dict[str, list[float]] = {name: [] for name in RULES}

    def analyse(name: str) -> float:
        taken = repository.cold("--nobuild", f"//{name}/200/...")
        heaps[name].append(repository.heap_megabytes())
        return taken

    for name in [*RULES] * 3:  # Until the JVM has compiled its hot code.
        repository.cold("--nobuild", f"//{name}/200/...")
    compare("Analysing 200 tests", analyse, rounds=15)
    show("Bazel's heap after that", {name: each[1:] for name, each in heaps.items()}, "MB")


def scaling(repository: Repository) -> None:
    sizes = {
        each: functools.partial(repository.cold, "--nobuild", each)
        for each in ("//ours/...", "//ours/200/...")
    }
    report("Analysing 2,000 tests, against 200", *take_turns(sizes, 3).values())


def running(repository: Repository) -> None:
    compare("A sandboxed test on torch", lambda name: repository.test(f"//{name}/200/0:t0"), 11)
    compare("A sandboxed test on @cuda", lambda name: repository.test(f"//on_cuda/{name}:t0"), 11)
    compare("A rerun after an edit", lambda name: repository.rerun(f"{name}/200/0"), 11)


def training(repository: Repository) -> None:
    compare(
        "A sandboxed test that trains", lambda name: repository.test(f"//training/{name}/0:t0"), 5
    )


def training_from_cold(repository: Repository) -> None:
    def from_cold(name: str) -> float:
        repository.workspace.bazel("clean")
        return repository.time("test", f"//training/{name}/...")

    subjects = {name: functools.partial(from_cold, name) for name in RULES}
    show("Building and running 20 such tests from cold", take_turns(subjects, 1))


def building(repository: Repository) -> None:
    # Each build with runfiles directories makes four million links, which takes minutes.
    for flag, rounds in (("--nobuild_runfile_links", 3), ("--build_runfile_links", 1)):
        subjects = {
            name: functools.partial(repository.cold, flag, f"//{name}/200/...") for name in RULES
        }
        report(f"Building 200 tests from cold, with {flag}", *take_turns(subjects, rounds).values())


PARTS = {
    each.__name__: each
    for each in (training, training_from_cold, running, analysis, scaling, building)
}


def main(scratch: Path, *parts: str) -> None:
    with new_workspace(scratch, current_stack.downloads(), is_large=True) as workspace:
        repository = Repository(workspace)
        print(workspace.bazel("info", "release").stdout.strip())
        for part in parts or PARTS:
            PARTS[part](repository)
