"""`PluginRegistry`."""

import threading
from collections.abc import Callable
from typing import Any

from gpu_runfiles._runtime.kinds import Platform, PluginKind
from gpu_runfiles._runtime.plugins.catalog import BUILT_IN

Factory = Callable[..., Any]


class PluginRegistry:
    """Factories of plugins, by platform, kind and name. Any thread may use it.

    A platform or a kind may be given as its value too: "cuda", "blas".
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._factories: dict[tuple[Platform | None, PluginKind, str], Factory] = {}
        self._defaults: dict[tuple[Platform, PluginKind], str] = {}

    @staticmethod
    def shared() -> "PluginRegistry":
        """Returns the process's one shared registry, which starts with the built-in plugins."""
        return _SHARED

    def register(
        self, platform: Platform | str | None, kind: PluginKind | str, name: str, factory: Factory
    ) -> None:
        """Registers a factory for one platform, or with None for all that lack their own."""
        if not callable(factory):
            raise TypeError(f"the factory of {name!r} can't be called")
        key = None if platform is None else Platform(platform), PluginKind(kind), name
        with self._lock:
            if key in self._factories:
                where = key[0].value if key[0] else "all platforms"
                raise ValueError(f"the {key[1].value} plugin {name!r} is already there for {where}")
            self._factories[key] = factory

    def set_default(self, platform: Platform | str, kind: PluginKind | str, name: str) -> None:
        """Makes a registered plugin the one that is meant when none is named."""
        self.get_factory(platform, kind, name)
        with self._lock:
            self._defaults[Platform(platform), PluginKind(kind)] = name

    def has_factory(
        self, platform: Platform | str, kind: PluginKind | str, name: str | None = None
    ) -> bool:
        try:
            self.get_factory(platform, kind, name)
        except LookupError:
            return False
        return True

    def get_factory(
        self, platform: Platform | str, kind: PluginKind | str, name: str | None = None
    ) -> Factory:
        """Returns the named plugin's factory, or the default's. Raises LookupError for none."""
        platform, kind = Platform(platform), PluginKind(kind)
        with self._lock:
            chosen = self._defaults.get((platform, kind)) if name is None else name
            # The platform's own come last, and so win.
            available = {
                each: factory
                for wanted in (None, platform)
                for (where, what, each), factory in self._factories.items()
                if (where, what) == (wanted, kind)
            }
        if chosen is None or chosen not in available:
            missing = "no default" if chosen is None else f"no plugin {chosen!r}"
            raise LookupError(
                f"there is {missing} for {kind.value} on {platform.value}."
                f" Registered: {', '.join(sorted(available)) or 'none'}."
            )
        return available[chosen]


def _with_built_in_plugins() -> PluginRegistry:
    registry = PluginRegistry()
    for plugin in reversed(BUILT_IN):
        registry.register(plugin.platform, plugin.kind, plugin.name, plugin.create)
        registry.set_default(plugin.platform, plugin.kind, plugin.name)
    return registry


_SHARED = _with_built_in_plugins()
