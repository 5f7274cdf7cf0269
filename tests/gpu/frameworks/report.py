"""Runs a program's steps, and prints their results and the audit as the last line, in JSON."""

import dataclasses
import json
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

import gpu_runfiles

Step = Callable[[], object]


def main(anywhere: Sequence[Step], has_gpu: Callable[[], bool], on_gpu: Sequence[Step]) -> None:
    """A spawned worker repeats the first step."""
    results = {step.__name__: step() for step in anywhere}
    is_present = has_gpu()
    results["gpu"] = {step.__name__: step() if is_present else "skipped" for step in on_gpu}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        results["worker"] = pool.submit(_audit_after, anywhere[0]).result()
    results["audit"] = dataclasses.asdict(gpu_runfiles.audit())
    print(json.dumps(results, default=str))


def _audit_after(step: Step) -> dict:
    step()
    return dataclasses.asdict(gpu_runfiles.audit())
