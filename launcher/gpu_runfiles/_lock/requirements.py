"""Reads and checks gpu.yaml."""

import re
from pathlib import Path
from typing import Any

from gpu_runfiles._formats.architectures import GFX
from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock import document, files
from gpu_runfiles._lock.document import Value
from gpu_runfiles._lock.model import PLATFORMS, Requirements, Sdk, Source

# Each kind's required and optional keys, besides kind, name and exclude.
_KEYS = {
    "pypi": (["packages"], ["url", "python"]),
    "conda": (["channel", "packages"], []),
    "redist": (["version", "packages"], ["url", "variant"]),
    "apt": (["suite"], ["url", "components", "packages"]),
    "archive": ([], ["url", "file", "sha256", "version"]),
}

# The form of each plain value, and an example of it.
_FORMS = {
    "version": (r"[\w.+~:-]+", "12.8.1"),
    "variant": (r"[\w.-]+", "cuda12"),
    "suite": (r"[\w./+-]+", "jammy, or ./ for a flat repository"),
    "components": (r"[\w./+-]+", "[main, universe]"),
    "file": (r"[^/]+", "sdk.tar.gz, with no folder"),
    "python": (r"3\.\d+", "3.12"),
    "sha256": (f"(?i){files.SHA256}", "what sha256sum prints: 64 hexadecimal digits"),
    "gfx": (f"(?i){GFX}", "[gfx90a, gfx1100]"),
}


def read(file: Path) -> Requirements:
    fields = document.read(file).fields(["sdks"], ["platforms"])
    platforms = {"linux-x86_64"}
    if "platforms" in fields:
        platforms = {item.choice(PLATFORMS) for item in _some(fields["platforms"])}
    sdks = [_sdk(name, value) for name, value in fields["sdks"].pairs()]
    if not sdks:
        raise fields["sdks"].error("`sdks` is empty. Add at least one.")
    return Requirements(
        tuple(platform for platform in PLATFORMS.values() if platform.name in platforms),
        tuple(sorted(sdks, key=lambda sdk: sdk.name)),
    )


def _some(value: Value) -> list[Value]:
    if not value.items():
        raise value.error(f"{value.title} is empty. List at least one.")
    return value.items()


def _name(value: Value, text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,63}", text):
        raise value.error(
            f"{value.text()!r} can't be a name. Use up to 64 lower-case letters, digits, _ and -,"
            " starting with a letter."
        )
    return text


def _sdk(name: Value, value: Value) -> Sdk:
    fields = value.fields(["sources"], ["gfx"])
    sources = tuple(map(_source, _some(fields["sources"])))
    apt = [source for source in sources if source.kind == "apt"]
    if apt and not any(source.packages for source in apt):
        raise UserError(f"{apt[0].where}: no apt source of this SDK has `packages`. Add some.")
    wanted = _some(fields["gfx"]) if "gfx" in fields else []
    architectures = {_formed("gfx", item).lower() for item in wanted}
    return Sdk(_name(name, name.text()), sources, tuple(sorted(architectures)))


def _formed(key: str, value: Value) -> str:
    pattern, example = _FORMS[key]
    if not re.fullmatch(pattern, value.text(), re.ASCII):
        raise value.error(f"{value.text()!r} can't be {value.title}. Write it like {example}.")
    return value.text()


def _source(value: Value) -> Source:
    kinds = [given for key, given in value.pairs() if key.text().lower() == "kind"]
    if not kinds:
        raise value.error(f"this source lacks `kind`. Add one of {', '.join(_KEYS)}.")
    kind = kinds[0].choice(_KEYS)
    required, optional = _KEYS[kind]
    fields = Value(value.file, value.node, f"this {kind} source").fields(
        ["kind", *required], [*optional, "name", "exclude"]
    )
    if kind == "archive" and ("url" in fields) == ("file" in fields):
        raise value.error(
            "an archive source takes either `url`, or `file` to name one in a mirror."
        )
    given: dict[str, Any] = {"name": kind}
    given |= {key: _field(key, field) for key, field in fields.items()}
    return Source(where=value.where, **given)


def _field(key: str, value: Value) -> str | tuple[str, ...]:
    if key == "packages":
        return tuple(sorted(set(map(_spec, _some(value)))))
    if key == "exclude":
        return tuple(sorted(set(map(_excluded, value.items()))))
    if key == "components":
        return tuple(sorted({_formed(key, item) for item in _some(value)}))
    if key in ("variant", "sha256"):
        return _formed(key, value).lower()
    if key in _FORMS:
        return _formed(key, value)
    text = value.text()
    if key == "name":
        return _name(value, text.lower())
    if key == "url" or "://" in text:
        if not re.fullmatch(r"(?i:https?://[^/\s]|file:///)\S*", text):
            raise value.error(
                "an address starts with https://, http:// or file:///, with no space."
            )
        scheme, _, rest = text.partition(":")
        return f"{scheme.lower()}:{rest.rstrip('/')}"
    return text.lower()


def _excluded(value: Value) -> str:
    if not re.fullmatch(r"[\w.+-]+", value.text(), re.ASCII):
        raise value.error(f"{value.text()!r} can't be excluded. List each by its name alone.")
    return value.text().lower()


def _spec(value: Value) -> str:
    """Returns a package and its version in one spelling. No ecosystem minds the case of a name."""
    text = re.sub(r"\s*([=<>!~,]+)\s*", r"\1", " ".join(value.text().split()))
    if not re.match(r"\w", text, re.ASCII) or re.search(r",[A-Za-z][^\]]*$", text):
        raise value.error(
            f"{value.text()!r} is not one package. List them as [a, b] or on lines that start with"
            ' `- `, and put plain quotes around one that has a comma: "a>=1,<2".'
        )
    return re.sub(r"^[\w.+-]+", lambda name: name[0].lower(), text)
