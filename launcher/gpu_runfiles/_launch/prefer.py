"""Takes pinned libraries from the host, where the user asks for that."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from gpu_runfiles._formats import names, table
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._formats.variables import PREFER_HOST
from gpu_runfiles._host import ld_so


def rows(
    planned: Sequence[table.Row], locate: Callable[[str], str], environment: Mapping[str, str]
) -> Iterator[table.Row]:
    patterns = _patterns(environment[PREFER_HOST])
    yield from (("allow", pattern) for pattern in patterns)
    names_of: dict[str, list[str]] = {}
    for kind, *fields in table.decode(table.encode(planned)):
        if kind in ("serve", "named", "bundled"):
            names_of.setdefault(fields[1], []).append(fields[0])
    pinned = {os.path.realpath(locate(runfile)) for runfile in names_of}
    lowered = [pattern.lower() for pattern in patterns]
    for runfile, (soname, *others) in names_of.items():
        if any(names.is_allowed(name.lower(), lowered) for name in (soname, *others)):
            copies = ld_so.copies(soname, environment)
            hosts = next((path for path in copies if os.path.realpath(path) not in pinned), None)
            if not hosts:
                raise UserError(
                    f"{PREFER_HOST} asks for the host's {soname}, and {os.uname().nodename} has"
                    " none. Add its folder to LD_LIBRARY_PATH, or leave it out of the variable."
                )
            yield "prefer", runfile, hosts
            yield "allow", soname


def _patterns(text: str) -> list[str]:
    patterns = list(filter(None, map(str.strip, text.split(","))))
    for pattern in patterns:
        if not re.fullmatch(r"(?ai)(lib|\*)[\w.+*?-]*", pattern):
            raise UserError(
                f"{PREFER_HOST} has {pattern!r}. It takes libraries' file names with commas"
                " between them, in which only * and ? are special, such as 'libnccl*'."
            )
    return patterns
