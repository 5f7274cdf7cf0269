"""What the loader should answer, in Python that shares no code with the product.

As in C, a character stands for one byte.
"""

import os
import posixpath
import re
import zlib
from fnmatch import fnmatchcase
from pathlib import Path

FIELD_COUNTS = {
    **dict.fromkeys(["gpu", "gpu-pattern", "driver", "driver-pattern"], 1),
    **dict.fromkeys(["driver-folder", "allow", "remedy", "include", "pin", "launcher"], 1),
    **dict.fromkeys(["serve", "named", "damaged", "scope", "base", "made-on", "prefer"], 2),
    **dict.fromkeys(["machine", "machine-pattern", "tool-folder"], 1),
    **dict.fromkeys(["bundled", "private", "content"], 3),
}


def parse(text: str) -> list[tuple[str, ...]] | None:
    """Returns the rows of one whole table, and None for anything else."""
    match = re.fullmatch(r"gpu_runfiles table 1 0*([0-9]+)\n([^\0]*)", text)
    if not match or match[1] != str(zlib.adler32(match[2].encode("latin-1"))):
        return None
    *lines, unfinished = match[2].split("\n")
    rows = [tuple(line.split("\t")) for line in lines]
    understood = all(FIELD_COUNTS.get(row[0]) == len(row) - 1 for row in rows)
    return rows if understood and not unfinished else None


def _exists(path: str) -> bool:
    return os.path.exists(path.encode("latin-1"))


def _matches(text: str, globs: list[tuple[str, ...]]) -> bool:
    return any(fnmatchcase(text, glob.replace("[", "[[]")) for (glob,) in globs)


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


class Model:
    def __init__(self, rows: list[tuple[str, ...]], working_directory: Path) -> None:
        self._rows = {kind: [row[1:] for row in rows if row[0] == kind] for kind in FIELD_COUNTS}
        self._working_directory = str(working_directory)

    def decide(self, request: str, requester: str) -> str:
        return self.explain(request, requester)[1]

    def explain(self, request: str, requester: str) -> tuple[str, str]:
        """Returns the rule that applies, and its answer."""
        name, by_path = posixpath.basename(request), "/" in request
        for_machine = self._belongs_to_machine(requester)
        brought = self._whole(request if by_path else f"$ORIGIN/{request}", requester)
        if for_machine and _matches(brought, self._rows["tool-folder"]) and _exists(brought):
            return "a tool's own", "leave"
        for key, runfile, ending in self._rows["bundled"]:
            if by_path and key == name and self._whole(request, requester).endswith(f"/{ending}"):
                return "bundled", self._load(runfile)
        served = dict(reversed(self._rows["serve"]))
        if name in served:
            return "served", self._load(served[name])
        if self._is_a("driver", name):
            return self._driver(request, name)
        if self._is_a("gpu", name):
            parts = name.split(".")
            forms = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
            # The last two have no version.
            for form in forms[:-2]:
                if form in served:
                    return "shorter version", self._load(served[form])
            if any(_matches(form, self._rows["allow"]) for form in forms):
                return "allowed", "leave"
            if for_machine or self._is_a("machine", name):
                return "for the machine" if for_machine else "the machine's", "leave"
            return "unpinned", "refuse"
        for key, runfile, scope in self._rows["private"]:
            if key == request == name and (scope == "*" or scope in self._scopes(requester)):
                return "private to all" if scope == "*" else "private", self._load(runfile)
        for key, runfile in self._rows["named"]:
            if key == request == name:
                return "named", self._load(runfile)
        return "stranger", "leave"

    def search(self, path: str) -> str:
        is_driver = self._is_a("driver", posixpath.basename(path))
        is_false = is_driver and ("/stubs/" in self._whole(path) or self._scopes(path))
        return "skip" if is_false else "try"

    def _belongs_to_machine(self, path: str) -> bool:
        name = posixpath.basename(path)
        return (
            path in [hosts for _, hosts in self._rows["prefer"]]
            or self._is_a("driver", name)
            or _matches(path, self._rows["tool-folder"])
            or (self._is_a("machine", name) and name not in dict(self._rows["serve"]))
        )

    def _driver(self, request: str, name: str) -> tuple[str, str]:
        if request != name and self.search(request) == "try":
            return "driver by path", "leave"
        names = [f"{name}.1", name] if name.count(".") == 1 else [name]
        for (folder,) in self._rows["driver-folder"]:
            for path in (f"{folder}/{each}" for each in names):
                if _exists(path):
                    return "driver found", f"load {path}"
        return ("driver", "leave") if request == name else ("false driver", f"load {name}")

    def _is_a(self, kind: str, name: str) -> bool:
        stem, *rest = name.split(".")
        known = (stem,) in self._rows[kind] or _matches(stem, self._rows[f"{kind}-pattern"])
        return bool(stem) and rest[:1] == ["so"] and known

    def _whole(self, path: str, requester: str = "") -> str:
        first, slash, rest = path.partition("/")
        if first in ("$ORIGIN", "${ORIGIN}"):
            path = f"{requester or '.'}/..{slash}{rest}"
        whole = posixpath.join(self._working_directory, path)
        return posixpath.normpath("/" + whole.lstrip("/")).rstrip("/")

    def _places(self, runfile: str) -> list[str]:
        return [
            folder + runfile.removeprefix(prefix) if prefix else f"{folder}/{runfile}"
            for prefix, folder in self._rows["base"]
            if not prefix or _is_within(runfile, prefix)
        ]

    def _load(self, runfile: str) -> str:
        for preferred, path in self._rows["prefer"]:
            if preferred == runfile:
                return f"load {path}"
        places = [runfile] if runfile.startswith("/") else self._places(runfile) or [f"/{runfile}"]
        path = next(filter(_exists, places), places[-1])
        is_stale = not runfile.startswith("/") and len(set(self._rows["pin"][:2])) == 2
        return "changed" if is_stale or self._differs(runfile, path) else f"load {path}"

    def _differs(self, runfile: str, path: str) -> bool:
        noted = [rest for key, *rest in self._rows["content"] if key == runfile][:1]
        path = os.path.join(self._working_directory, path).encode("latin-1")
        if not noted or not os.path.isfile(path):
            return False
        with open(path, "rb") as file:
            content = file.read()
        ends = content if len(content) <= 65536 else content[:32768] + content[-32768:]
        numbers = [int(re.match("[0-9]*", each)[0] or 0) % 2**64 for each in noted[0]]
        return numbers != [len(content), zlib.adler32(ends)]

    def _scopes(self, path: str) -> set[str]:
        return {
            scope
            for scope, folder in self._rows["scope"]
            if any(_is_within(self._whole(path), place) for place in self._places(folder))
        }
