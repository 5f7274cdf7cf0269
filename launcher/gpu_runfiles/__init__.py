"""Run on the CUDA or ROCm SDK that the build pinned, and on no other."""

# Names are imported on first use, and `typing` is not imported at all, so that importing this
# package costs next to nothing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gpu_runfiles._runtime.audit import audit as audit
    from gpu_runfiles._runtime.environ import environ as environ
del TYPE_CHECKING

_MODULES = {
    "audit": "audit",
    "environ": "environ",
}

__all__ = ["audit", "environ"]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = __import__(f"{__name__}._runtime.{_MODULES[name]}", fromlist=[name])
    globals()[name] = value = getattr(module, name)
    return value


def __dir__() -> list[str]:
    return __all__
