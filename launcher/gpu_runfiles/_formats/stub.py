"""Makes a copy of the stub that starts one command. launcher/stub reads its settings.

They follow the executable and a mark. Each is NAME=VALUE, and ends with a NUL.

    word TEXT            the command's next word. The stub's own arguments come last
    runfile RUNFILE      the same, for that runfile's path
    runfiles             the same, for the runfiles directory or manifest
    handover             the same, for what `_launch.handover.read` takes
    anchor RUNFILE       one that this target's runfiles have. With none, there are no runfiles
    folder RUNFILE       the folder that has this copy, among the runfiles
    is_sys_executable    it may start Python with no launcher, in an environment that has had one
"""

import os
from collections.abc import Iterable

FILE_NAME = "stub"

Setting = tuple[str, str]

_MARK = b"\0@gpu_runfiles settings@\0"


def words(*texts: str) -> list[Setting]:
    return [("word", text) for text in texts]


def configured(blank: bytes, settings: Iterable[Setting]) -> bytes:
    return blank + _MARK + b"".join(os.fsencode(f"{name}={value}\0") for name, value in settings)
