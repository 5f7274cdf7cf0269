"""An AMD GPU, through HIP's module API."""

import contextlib
import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

from gpu_runfiles._runtime.devices import Device, NoDeviceError
from gpu_runfiles._runtime.devices.compiler import compile_with
from gpu_runfiles._runtime.handles import LibraryNotFoundError
from gpu_runfiles._runtime.kinds import CachePreference
from gpu_runfiles._runtime.stubs import GpuError, checked, output_of

_hip = checked("hip")

_CACHE_CONFIGS = {
    CachePreference.NONE: _hip.hipFuncCachePreferNone,
    CachePreference.SHARED: _hip.hipFuncCachePreferShared,
    CachePreference.L1: _hip.hipFuncCachePreferL1,
    CachePreference.EQUAL: _hip.hipFuncCachePreferEqual,
}


class Gpu(Device):
    def __init__(self, index: int) -> None:
        try:
            count = output_of(_hip.hipGetDeviceCount, ctypes.c_int)
        except (GpuError, LibraryNotFoundError) as error:
            raise NoDeviceError(str(error)) from error
        if not 0 <= index < count:
            raise NoDeviceError(f"there is no device {index}: HIP finds {count}")
        self._index = index

    @staticmethod
    def compile(source: str, architecture: str | None, options: Sequence[str]) -> bytes:
        words = [f"--offload-arch={architecture}", *options] if architecture else options
        return compile_with("hiprtc", "Code", "kernel.hip", source, words)

    @property
    def architecture(self) -> None:
        # The name is only in hipDeviceProp_t, whose layout changes between releases.
        return None

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        previous = output_of(_hip.hipGetDevice, ctypes.c_int)
        _hip.hipSetDevice(self._index)
        try:
            yield
        finally:
            _hip.hipSetDevice(previous)

    def allocate(self, size: int) -> int:
        return output_of(_hip.hipMalloc, ctypes.c_void_p, size)

    def free(self, pointer: int) -> None:
        _hip.hipFree(pointer)

    def upload(self, pointer: int, host_address: int, size: int) -> None:
        _hip.hipMemcpy(pointer, host_address, size, _hip.hipMemcpyHostToDevice)

    def download(self, host_address: int, pointer: int, size: int) -> None:
        _hip.hipMemcpy(host_address, pointer, size, _hip.hipMemcpyDeviceToHost)

    def synchronize(self) -> None:
        _hip.hipDeviceSynchronize()

    def wait_for(self, stream: int) -> None:
        # Older releases know the first default stream only as 0.
        _hip.hipStreamSynchronize(0 if stream == 1 else stream)

    def load_module(self, image: bytes) -> int:
        return output_of(_hip.hipModuleLoadData, ctypes.c_void_p, image)

    def unload_module(self, module: int) -> None:
        _hip.hipModuleUnload(module)

    def function(self, module: int, name: str) -> int:
        return output_of(_hip.hipModuleGetFunction, ctypes.c_void_p, module, name.encode())

    def prefer_cache(self, function: int, preference: CachePreference) -> None:
        try:
            _hip.hipFuncSetCacheConfig(function, _CACHE_CONFIGS[preference])
        except GpuError as error:
            # It is a hint, and most of AMD's GPUs have no cache that can be split.
            if error.status != _hip.hipErrorNotSupported:
                raise

    def launch(
        self, function: int, sizes: Sequence[int], shared_bytes: int, stream: int, parameters: Any
    ) -> None:
        _hip.hipModuleLaunchKernel(function, *sizes, shared_bytes, stream, parameters, None)
