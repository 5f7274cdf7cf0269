"""Gives each root that compilers read a path that changes with the SDK's content.

A build tool such as ninja goes by paths and dates. An SDK's files keep their path from one pin to
the next and may have any date, so it would take another SDK's kernel for this one's. The root that
it sees is therefore a folder of links, named after the content, and made where caches are kept.
"""

import contextlib
import os
import stat
import zlib
from collections.abc import Callable, Iterator, Mapping

from gpu_runfiles._formats.plan import Compiling, Root
from gpu_runfiles._launch.exports import path_of

#: The folder in a root that goes on PATH. Its `bin` may also have a python3 and much else.
ON_PATH = "pinned_bin"

# A compiler finds the root as the folder above its own, which a link would turn into the original.
_PROGRAMS = "bin"
_LIBRARIES, _STUBS = "lib64", "stubs"
_ANY_SCRIPT = "compilers/cc/cc"


class Roots:
    def __init__(
        self,
        compiling: Compiling,
        locate: Callable[[str], str],
        in_package: Callable[[str], str],
        mark: str,
    ) -> None:
        """`mark` is a file that exists only while the SDK has this content, or is empty."""
        self._in_package = in_package
        self._through = os.path.realpath(os.path.dirname(mark)) if mark else ""
        self._planned: dict[str, Root] = {}
        for root in compiling["roots"]:
            original = path_of(root["place"], locate)
            same = self._planned.setdefault(original, root)
            on_path, stubs = [*same["on_path"], *root["on_path"]], same["stubs"] | root["stubs"]
            self._planned[original] = {"place": root["place"], "on_path": on_path, "stubs": stubs}
        self._names = {each: self._name(each, compiling["content"]) for each in self._planned}
        #: The folder that holds them. It is empty if none can be written.
        self.parent = ""

    def make(self, environment: Mapping[str, str], preferred: str = "") -> None:
        """Where nothing can be written nothing can be compiled, and the originals serve."""
        for parent in _parents(environment, preferred) if self._planned else ():
            with contextlib.suppress(OSError):
                for original, root in self._planned.items():
                    self._fill(f"{parent}/{self._names[original]}", original, root)
                self.parent = parent
                return

    def paths(self, parent: str | None = None) -> dict[str, str]:
        """Returns the path that each original has, now or with another parent."""
        parent = self.parent if parent is None else parent
        return {each: f"{parent}/{name}" if parent else each for each, name in self._names.items()}

    def reach(self, path: str) -> str:
        """Returns the path by which compilers are to reach a root, or a program of its own."""
        for original, root in self.paths().items():
            if path == original or os.path.dirname(path) == f"{original}/{_PROGRAMS}":
                return root + path[len(original) :]
        return path

    def folders_for_path(self) -> dict[str, str]:
        """Returns the folder that has each program which builds take the root from."""
        return {
            name: f"{root}/{ON_PATH}"
            for original, root in (self.paths() if self.parent else {}).items()
            for name in self._planned[original]["on_path"]
        }

    def _name(self, original: str, content: str) -> str:
        """Two programs with one content have other links, so their places are in it too."""
        places = "\0".join([original, self._through, self._in_package(_ANY_SCRIPT)])
        folder = os.path.basename(original).replace(":", "_")
        return f"{content}-{zlib.crc32(os.fsencode(places)):08x}/{folder}"

    def _fill(self, root: str, original: str, planned: Root) -> None:
        """Adds what is missing. A cleaner may have removed some, and other launches add it too."""
        entries = self._entries(original)
        links = {"": entries}
        if entries.get(_PROGRAMS):
            links[_PROGRAMS] = self._entries(f"{original}/{_PROGRAMS}")
        if planned["stubs"]:
            folder = _LIBRARIES if _LIBRARIES in entries else "lib"
            links[_LIBRARIES] = self._entries(f"{original}/{folder}") if folder in entries else {}
            links[f"{_LIBRARIES}/{_STUBS}"] = {}
        if planned["on_path"]:
            scripts = {each: f"compilers/{each}/{each}" for each in planned["on_path"]}
            links[ON_PATH] = {name: self._in_package(path) for name, path in scripts.items()}
        for folder in links:
            os.makedirs(f"{root}/{folder}", exist_ok=True)
        for folder, targets in links.items():
            for name in targets.keys() - os.listdir(f"{root}/{folder}"):
                with contextlib.suppress(FileExistsError):
                    os.symlink(targets[name], f"{root}/{folder}/{name}")
        for name, content in planned["stubs"].items():
            _write_once(f"{root}/{_LIBRARIES}/{_STUBS}/{name}", content)

    def _entries(self, folder: str) -> dict[str, str]:
        target = self._reaching(folder)
        return {name: f"{target}/{name}" for name in os.listdir(folder)}

    def _reaching(self, path: str) -> str:
        """A link that passes the mark's folder dangles once the SDK has changed.

        So the headers that an old kernel's dependency file names are gone, and it is compiled again
        even if its command names no root.
        """
        return f"{self._through}/{os.path.relpath(path, self._through)}" if self._through else path


def _parents(environment: Mapping[str, str], preferred: str) -> Iterator[str]:
    if preferred:
        yield preferred
    home = environment.get("HOME", "")
    in_home = f"{home}/.cache" if os.path.isdir(home) else ""
    for folder in environment.get("TEST_TMPDIR"), environment.get("XDG_CACHE_HOME"), in_home:
        if folder and _is_plain(folder):
            yield f"{os.path.abspath(folder)}/gpu_runfiles/roots"
    if folder := temporary_folder(environment):
        yield f"{folder}/roots"


def temporary_folder(environment: Mapping[str, str]) -> str:
    """Returns one that only this user can write to, or "" if there is none."""
    for shared in filter(None, (environment.get("TMPDIR"), "/tmp")):
        folder = f"{os.path.abspath(shared)}/gpu_runfiles-{os.getuid()}"
        with contextlib.suppress(OSError):
            with contextlib.suppress(FileExistsError):
                os.mkdir(folder, 0o700)
            status = os.lstat(folder)
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and _is_plain(folder):
                return folder
    return ""


def _is_plain(folder: str) -> bool:
    """PATH is split at a colon, and most builds split their flags at a space."""
    return ":" not in folder and " " not in folder


def _write_once(path: str, content: bytes) -> None:
    if not os.path.exists(path):
        draft = f"{path}.{os.urandom(8).hex()}"
        with open(draft, "wb") as file:
            file.write(content)
        os.replace(draft, path)
