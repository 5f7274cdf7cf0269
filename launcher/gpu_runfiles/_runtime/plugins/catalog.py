"""The built-in plugins, by name alone, so that listing them imports none."""

import importlib
from dataclasses import dataclass
from typing import Any

from gpu_runfiles._runtime.kinds import Platform, PluginKind


@dataclass(frozen=True)
class BuiltIn:
    platform: Platform
    kind: PluginKind
    #: On a GPU platform, also the short name of the library.
    name: str
    class_name: str

    def create(self, *arguments: object, **options: object) -> Any:
        module = importlib.import_module(f"{__package__}.{self.platform.value}")
        return getattr(module, self.class_name)(*arguments, **options)


#: The first of each platform and kind is its default.
BUILT_IN = (
    BuiltIn(Platform.CUDA, PluginKind.BLAS, "cublas", "Cublas"),
    BuiltIn(Platform.CUDA, PluginKind.DNN, "cudnn", "Cudnn"),
    BuiltIn(Platform.CUDA, PluginKind.FFT, "cufft", "Cufft"),
    BuiltIn(Platform.CUDA, PluginKind.RNG, "curand", "Curand"),
    BuiltIn(Platform.ROCM, PluginKind.BLAS, "rocblas", "Rocblas"),
    BuiltIn(Platform.ROCM, PluginKind.BLAS, "hipblaslt", "Hipblaslt"),
    BuiltIn(Platform.ROCM, PluginKind.DNN, "miopen", "Miopen"),
    BuiltIn(Platform.ROCM, PluginKind.FFT, "rocfft", "Rocfft"),
    BuiltIn(Platform.ROCM, PluginKind.RNG, "rocrand", "Rocrand"),
    BuiltIn(Platform.HOST, PluginKind.BLAS, "reference", "HostBlas"),
    BuiltIn(Platform.HOST, PluginKind.DNN, "reference", "HostDnn"),
    BuiltIn(Platform.HOST, PluginKind.FFT, "reference", "HostFft"),
    BuiltIn(Platform.HOST, PluginKind.RNG, "reference", "HostRng"),
)
