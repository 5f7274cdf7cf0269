"""Timing, side by side."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from support.commands import REPOSITORY, run

TORCH = ("torch==2.14.1", "torchvision==0.29.1")

ONE_STEP = """
import torch
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
model(torch.ones(4)).sum().backward()
optimizer.step()
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def bare_start() -> float:
    """Times an interpreter that does nothing, not even import `site`."""
    return seconds(lambda: run([sys.executable, "-I", "-S", "-c", ""]))


def take_turns(subjects: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Measures each subject once a round, in an order that is reversed every time."""
    results: dict[str, list[float]] = {name: [] for name in subjects}
    for number in range(rounds):
        for name in list(subjects)[:: -1 if number % 2 else 1]:
            results[name].append(subjects[name]())
    return results


def report(title: str, ours: Sequence[float], theirs: Sequence[float], unit: str = "s") -> None:
    """Prints the median of the rounds' ratios."""
    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    low, middle, high = (
        statistics.quantiles(ratios, method="inclusive") if ratios[1:] else ratios * 3
    )
    print(
        f"{title}: {middle:.2f} (quartiles {low:.2f} to {high:.2f} in {len(ratios)} rounds;"
        f" {statistics.median(ours):.3g} {unit} against {statistics.median(theirs):.3g} {unit})",
        flush=True,
    )


def compare(
    title: str, subject: Callable[[], float], baseline: Callable[[], float], rounds: int
) -> None:
    """Each callable returns one measurement."""
    report(title, *take_turns({"subject": subject, "baseline": baseline}, rounds).values())


def peak_megabytes(command: Sequence[object], **options) -> float:
    # A process of its own, since the figure for children is the largest of all that ever ran.
    report = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = run([sys.executable, "-I", "-c", report, *command], **options).stdout
    return int(output.split()[-1]) / 1024


def install_package(folder: Path) -> Path:
    """Installs this checkout in a new virtual environment, and returns its `bin` folder."""
    run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", REPOSITORY])
    run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"])
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    run([*pip, "install", *folder.glob("dist/*.whl")])
    return folder / "venv/bin"
