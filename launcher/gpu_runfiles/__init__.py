"""Run on the CUDA or ROCm SDK that the build pinned, and on no other."""

# Names are imported on first use, and `typing` is not imported at all, so that importing this
# package costs next to nothing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gpu_runfiles._host.audit import audit as audit
    from gpu_runfiles._runtime.devices import NoDeviceError as NoDeviceError
    from gpu_runfiles._runtime.environ import environ as environ
    from gpu_runfiles._runtime.handles import LibraryNotFoundError as LibraryNotFoundError
    from gpu_runfiles._runtime.handles import find as find
    from gpu_runfiles._runtime.handles import load as load
    from gpu_runfiles._runtime.handles import register_rpath as register_rpath
    from gpu_runfiles._runtime.kernel import Kernel as Kernel
    from gpu_runfiles._runtime.kinds import CachePreference as CachePreference
    from gpu_runfiles._runtime.kinds import Platform as Platform
    from gpu_runfiles._runtime.kinds import PluginKind as PluginKind
    from gpu_runfiles._runtime.registry import PluginRegistry as PluginRegistry
    from gpu_runfiles._runtime.stubs import GpuError as GpuError
    from gpu_runfiles._runtime.stubs import stub as stub
del TYPE_CHECKING

_MODULES = {
    "audit": "_host.audit",
    "environ": "_runtime.environ",
    "find": "_runtime.handles",
    "load": "_runtime.handles",
    "register_rpath": "_runtime.handles",
    "LibraryNotFoundError": "_runtime.handles",
    "stub": "_runtime.stubs",
    "GpuError": "_runtime.stubs",
    "PluginRegistry": "_runtime.registry",
    "Kernel": "_runtime.kernel",
    "NoDeviceError": "_runtime.devices",
    "Platform": "_runtime.kinds",
    "PluginKind": "_runtime.kinds",
    "CachePreference": "_runtime.kinds",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = __import__(f"{__name__}.{_MODULES[name]}", fromlist=[name])
    globals()[name] = value = getattr(module, name)
    return value


def __dir__() -> list[str]:
    return __all__
