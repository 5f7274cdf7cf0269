"""Tiny real shared libraries, each of which says which copy it is."""

from collections.abc import Sequence
from pathlib import Path

from support.commands import run


def build_library(
    path: Path,
    copy: str,
    *,
    soname: str | None = None,
    needs: Sequence[Path] = (),
    links: Sequence[str] = (),
    code: str = "",
    flags: Sequence[str] = (),
) -> Path:
    """Builds a library whose `which_copy()` returns `copy`, with symbolic `links` beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = f'const char *which_copy(void) {{ return "{copy}"; }}\n{code}'
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{soname or path.name}", "-o", path]
    run([*command, "-xc", "-", "-xnone", "-Wl,--no-as-needed", *needs, *flags], input=source)
    for link in links:
        path.with_name(link).symlink_to(path.name)
    return path


def write_files(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
