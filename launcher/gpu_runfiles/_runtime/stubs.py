"""`stub`: a library's API, which loads the library when it is first called."""

import ctypes
import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

from gpu_runfiles._runtime import apis, handles
from gpu_runfiles._runtime.api import Api


class GpuError(RuntimeError):
    """A GPU library returned a bad status."""

    def __init__(self, function: str, status: int, name: str, detail: str = "") -> None:
        super().__init__(function, status, name, detail)
        self.function, self.status, self.name, self.detail = function, status, name, detail

    def __str__(self) -> str:
        return f"{self.function} failed with {self.name}\n{self.detail}".strip()


class Stub:
    """Has an API's functions, statuses and constants as attributes."""

    def __init__(self, api: Api) -> None:
        self._api = api
        vars(self).update(api.statuses, **api.constants)
        vars(self).update({name: self._lazy(name) for name in api.signatures})

    def _bind(self, name: str) -> Any:
        """Raises OSError if the library is missing, and AttributeError if the function is."""
        library = handles.load(self._api.library)
        if not self._api.has(library, name):
            raise AttributeError(f"this version of {self._api.library} has no {name}")
        # Indexing makes a new object, so that the shared handle's own keeps its types.
        function = library[name]
        signature = self._api.signatures[name]
        function.restype = self._api.ctype(signature.result)
        function.argtypes = [self._api.ctype(each) for each in signature.parameters]
        return function

    def _lazy(self, name: str) -> Callable[..., Any]:
        api = self._api
        bound = None

        def call(*arguments: object) -> Any:
            nonlocal bound
            if bound is None:
                try:
                    bound = self._bind(name)
                except (OSError, AttributeError):
                    returns_status = api.signatures[name].result == api.status_type
                    return api.statuses[api.missing] if returns_status else None
                # From now on the attribute is the ctypes function, with nothing in between.
                setattr(self, name, bound)
            return bound(*arguments)

        call.__name__ = name
        return call


class _Checked(Stub):
    """For our own calls: a bad status, or a library or function that is missing, raises."""

    def _lazy(self, name: str) -> Callable[..., Any]:
        api = self._api
        bind = functools.cache(lambda: self._bind(name))

        def call(*arguments: object) -> Any:
            result = bind()(*arguments)
            if result and api.signatures[name].result == api.status_type:
                raise GpuError(name, result, api.status_name(result))
            return result

        return call


def _api(name: str) -> Api:
    known = sorted(module.name for module in pkgutil.iter_modules(apis.__path__))
    if name.lower() not in known:
        raise ValueError(f"there is no stub for {name!r}, only for {', '.join(known)}. Use load.")
    api: Api = importlib.import_module(f"{apis.__name__}.{name.lower()}").API
    return api


@functools.cache
def stub(name: str) -> Any:
    """Returns a library's typed API. Nothing is loaded until a function is called.

    If the library or the function is missing, the call returns the API's own error status.
    """
    return Stub(_api(name))


@functools.cache
def checked(name: str) -> Any:
    return _Checked(_api(name))


def output_of(function: Callable[..., int], ctype: Any, *arguments: object) -> int:
    """Returns what `function` writes through its first parameter."""
    output = ctype()
    function(ctypes.byref(output), *arguments)
    return int(output.value or 0)
