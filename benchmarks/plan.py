"""How planning grows: PyTorch's wheels once, against ten times under different names."""

import functools
from pathlib import Path

from benchmarks.measure import TORCH, compare, install_package, seconds
from gpu_runfiles._plan import origins, planner
from gpu_runfiles._plan.scan import Scan
from support import wheel_repositories


def main(scratch: Path) -> None:
    (loader,) = install_package(scratch).parent.rglob("libgpu_runfiles.so")
    files = {
        f"{name}/{path.relative_to(folder)}": str(path)
        for name, folder in wheel_repositories.unpacked(*TORCH).items()
        for path in folder.rglob("*")
        # These two have rivals of NVIDIA's libraries, which one SDK may not hold.
        if path.is_file() and name not in ("torchvision", "triton")
    }
    for title, name, sort in (
        ("one SDK", "sdk/{}/{}", lambda listing: ([origins.Package("sdk", "sdk", listing)], [])),
        ("wheels", "{}_{}", lambda listing: ([], origins.wheels_among(listing))),
    ):

        def plan(copies: int, name=name, sort=sort) -> float:
            listing = {
                name.format(copy, runfile): path
                for copy in range(copies)
                for runfile, path in files.items()
            }
            # In this process, since an interpreter's start would flatter the ratio.
            return seconds(
                lambda: planner.make_plan(
                    origins.sort(*sort(listing), [], {}), [], str(loader), Scan()
                )
            )

        compare(
            f"Planning {10 * len(files)} files of {title}, against a tenth",
            functools.partial(plan, 10),
            functools.partial(plan, 1),
            rounds=5,
        )
