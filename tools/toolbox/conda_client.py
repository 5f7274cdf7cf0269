"""The part of conda.py that needs py-rattler, and so runs in a virtual environment."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "launcher"))

from gpu_runfiles._lock.sources.conda_settings import channel_address


async def install(channel: str, prefix: Path, specs: list[str]) -> None:
    # Kept inside the prefix, so that whatever an interrupted run leaves goes away with it.
    downloads = prefix / ".downloads"
    records = await rattler.solve(
        [channel],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)


if __name__ == "__main__":
    try:
        if sys.argv[1] == "address":
            print(channel_address("conda-forge"), flush=True)
        else:
            asyncio.run(install(sys.argv[2], Path(sys.argv[3]), sys.argv[4:]))
    except Exception as error:  # py-rattler's errors share no base class.
        sys.exit(str(error))
    # py-rattler's threads may still be calling into Python, which must not shut down under them.
    os._exit(0)
