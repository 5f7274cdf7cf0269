"""Makes `ctypes.util.find_library` agree with the loader.

That function reads ld.so's cache by itself, so it would name the host's GPU libraries and miss the
pinned ones.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


#: loader/audit.c starts a refusal with this, and then names the library.
REFUSED = "/gpu_runfiles refused "


def ask_loader(file_name: str) -> "tuple[str, str]":
    """Returns a library's pinned path, and why it is refused. At least one of them is empty."""
    import ctypes

    # loader/audit.c answers this in the error, and loads nothing.
    reply = ""
    try:
        ctypes.CDLL(f"/gpu_runfiles where/{file_name}")
    except OSError as error:
        reply = str(error)
    found = reply.partition("/gpu_runfiles found/")[2].rpartition("/ends")[0]
    return found, reply.partition(f"{REFUSED}{file_name}: ")[2].partition(": cannot open")[0]


class _Patch:
    """Waits for ctypes.util, since importing it would cost every program several milliseconds."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != "ctypes.util":
            return None
        for finder in sys.meta_path:
            is_able = finder is not self and hasattr(finder, "find_spec")
            spec = is_able and finder.find_spec(name, path, target)
            if spec:
                self._loader: Any = spec.loader
                spec.loader = self  # type: ignore[assignment]
                return spec
        return None

    def create_module(self, spec: "Any") -> "Any":
        return self._loader.create_module(spec)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self.apply(module)

    def apply(self, module: "Any") -> None:
        self._original, module.find_library = module.find_library, self.find_library

    def find_library(self, name: str) -> "Any":
        pinned, refusal = ask_loader(f"lib{name}.so")
        return None if refusal else pinned or self._original(name)


def install() -> None:
    """Does nothing the second time, even in another copy of this module."""
    if any(hasattr(finder, "find_library") for finder in sys.meta_path):
        return
    _hide_from_coverage()
    patch = _Patch()
    sys.meta_path.insert(0, patch)
    if "ctypes.util" in sys.modules:
        patch.apply(sys.modules["ctypes.util"])


def _hide_from_coverage() -> None:
    """These run inside the user's program. Coverage tools pass over a file name in brackets."""
    for function in (ask_loader, *vars(_Patch).values()):
        if hasattr(getattr(function, "__code__", None), "replace"):
            function.__code__ = function.__code__.replace(co_filename="<gpu_runfiles>")
