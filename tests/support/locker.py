"""Runs lock in the test's own process, which is quick and lets a test shorten its limits."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock import web
from gpu_runfiles._lock.command import lock


@dataclass
class Locker:
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "gpu.lock.json"

    def lock(self, *sources, gfx=None, platforms=("linux-x86_64",), **options):
        sdk = {"sources": sources} | ({"gfx": gfx} if gfx else {})
        # Without quotes, as people write it: 12.10 then looks like a number.
        text = json.dumps({"platforms": platforms, "sdks": {"sdk": sdk}}, indent=2)
        (self.folder / "gpu.yaml").write_text(text.replace('"12.10"', "12.10"))
        lock(self.folder / "gpu.yaml", **{"check": False, "with_urls": True} | options)
        return self.archives(platforms[0])

    def refusal(self, *sources, **options) -> str:
        with pytest.raises(UserError) as caught:
            self.lock(*sources, **options)
        return str(caught.value)

    def sdk(self) -> dict:
        (sdk,) = json.loads(self.file.read_bytes())["sdks"].values()
        return sdk

    def archives(self, platform="linux-x86_64") -> dict[str, dict]:
        pins = self.sdk()["platforms"][platform]["pins"]
        return {archive["name"]: archive for each in pins for archive in each["archives"]}

    def libraries(self) -> dict[str, list[str]]:
        return self.sdk()["platforms"]["linux-x86_64"]["libraries"]


def new_locker(folder: Path, monkeypatch: pytest.MonkeyPatch) -> Locker:
    for name in [name for name in os.environ if "GPU_RUNFILES" in name]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setenv("NETRC", str(folder / "netrc"))
    monkeypatch.setattr(web, "PAUSE_SECONDS", 0)
    return Locker(folder)
