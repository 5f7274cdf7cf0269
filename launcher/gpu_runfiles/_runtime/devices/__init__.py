"""One GPU, through its vendor's driver API alone. Each vendor's module has a class `Gpu`."""

import abc
import contextlib
import importlib
from array import array
from collections.abc import Iterator, Sequence
from typing import Any

from gpu_runfiles._runtime.kinds import CachePreference, Platform


class NoDeviceError(RuntimeError):
    """There is no driver or no such GPU. The message says which."""


class Device(abc.ABC):
    """All methods but `compile` and `current` are called inside `with device.current()`."""

    @abc.abstractmethod
    def __init__(self, index: int) -> None:
        """Raises NoDeviceError, and never aborts, on a machine without that GPU."""

    @staticmethod
    @abc.abstractmethod
    def compile(source: str, architecture: str | None, options: Sequence[str]) -> bytes:
        """Returns an image. It needs no GPU, and a GpuError has the compiler's log as `detail`."""

    @property
    @abc.abstractmethod
    def architecture(self) -> str | None:
        """Such as "sm_90", or None if the compiler takes the current device's by itself."""

    @abc.abstractmethod
    def current(self) -> contextlib.AbstractContextManager[None]:
        """Makes this the thread's device, and puts back the one that it had."""

    @abc.abstractmethod
    def allocate(self, size: int) -> int: ...

    @abc.abstractmethod
    def free(self, pointer: int) -> None: ...

    @abc.abstractmethod
    def upload(self, pointer: int, host_address: int, size: int) -> None: ...

    @abc.abstractmethod
    def download(self, host_address: int, pointer: int, size: int) -> None: ...

    @abc.abstractmethod
    def synchronize(self) -> None: ...

    @abc.abstractmethod
    def wait_for(self, stream: int) -> None:
        """Takes a stream as __cuda_array_interface__ names it: 1 and 2 are the default ones."""

    @abc.abstractmethod
    def load_module(self, image: bytes) -> int: ...

    @abc.abstractmethod
    def unload_module(self, module: int) -> None: ...

    @abc.abstractmethod
    def function(self, module: int, name: str) -> int: ...

    @abc.abstractmethod
    def prefer_cache(self, function: int, preference: CachePreference) -> None: ...

    @abc.abstractmethod
    def launch(
        self, function: int, sizes: Sequence[int], shared_bytes: int, stream: int, parameters: Any
    ) -> None:
        """`sizes` is the grid's three and the block's three, and `parameters` is a void**."""

    @contextlib.contextmanager
    def memory(self, size: int) -> Iterator[int]:
        pointer = self.allocate(max(size, 1))
        try:
            yield pointer
        finally:
            self.free(pointer)

    @contextlib.contextmanager
    def staged(
        self, inputs: "Sequence[array[Any]]", outputs: "Sequence[array[Any]]"
    ) -> Iterator[list[int]]:
        """Makes the device current, and yields device copies of the inputs and the outputs.

        The outputs are copied back if the body succeeds.
        """
        with self.current(), contextlib.ExitStack() as stack:
            spans = [(a.buffer_info()[0], len(a) * a.itemsize) for a in (*inputs, *outputs)]
            pointers = [stack.enter_context(self.memory(size)) for _, size in spans]
            for pointer, (address, size) in zip(pointers, spans, strict=True):
                self.upload(pointer, address, size)
            yield pointers
            if spans:
                self.synchronize()
            for pointer, (address, size) in list(zip(pointers, spans, strict=True))[len(inputs) :]:
                self.download(address, pointer, size)


def device_class(platform: Platform | str) -> type[Device]:
    if Platform(platform) is Platform.HOST:
        raise ValueError('kernels run on the platform "cuda" or "rocm"')
    found: type[Device] = importlib.import_module(f"{__name__}.{Platform(platform).value}").Gpu
    return found
