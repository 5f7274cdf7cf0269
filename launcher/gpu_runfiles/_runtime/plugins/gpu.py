"""What the plugins of both vendors share: a device, and the life of an operation's handles."""

import contextlib
import ctypes
from array import array
from collections.abc import Iterator
from typing import Any, ClassVar

from gpu_runfiles._runtime.devices import device_class
from gpu_runfiles._runtime.kinds import Platform
from gpu_runfiles._runtime.stubs import output_of

#: The factors that make a library's `alpha * result + beta * output` the plain result.
ONE, ZERO = ctypes.pointer(ctypes.c_float(1)), ctypes.pointer(ctypes.c_float(0))


class Call(contextlib.ExitStack):
    """Owns the handles of one operation. No two share any, so threads can share a plugin."""

    def handle(
        self, create: Any, destroy: Any, *arguments: object, ctype: Any = ctypes.c_void_p
    ) -> int:
        handle = output_of(create, ctype, *arguments)
        self.callback(destroy, handle)
        return handle


class GpuPlugin:
    _platform: ClassVar[Platform]

    def __init__(self, device: int = 0) -> None:
        # Before any call, since without a GPU rocBLAS aborts and hipBLASLt exits.
        self._gpu = device_class(self._platform)(device)

    @contextlib.contextmanager
    def _call(self, *arrays: "array[float]") -> Iterator[tuple[Call, list[int]]]:
        """Yields a new call, and device copies of the arrays. The last array is the result."""
        with self._gpu.staged(arrays[:-1], arrays[-1:]) as pointers, Call() as call:
            yield call, pointers
            # The work is only queued, and still uses the handles and the workspace.
            self._gpu.synchronize()

    def _workspace(self, call: Call, size: int) -> int | None:
        return call.enter_context(self._gpu.memory(size)) if size else None
