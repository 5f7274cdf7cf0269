"""The action that compiles Python files. test_release.py and tests/current use it under Bazel."""

import sys

import pytest

from gpu_runfiles._bytecode import action
from support.libraries import write_files

VERSION = "{}.{}".format(*sys.version_info)
SOURCES = {
    "a/naïve name.py": "x in {'p', 'q', 'r'}",
    "a/b/deep.py": "'\\d'",
    "a/template.py": "{% if",
}


def compiled(folder, interpreter, version=VERSION) -> dict[str, bytes]:
    write_files(folder, SOURCES | {"other machine": "\x7fELF"}).joinpath("other machine").chmod(
        0o755
    )
    lines = "".join(f"repo/{name}\t{folder / name}\n" for name in SOURCES)
    (folder / "listing").write_text(lines, "utf-8")
    output = folder / "out"
    action.run(
        "bytecode", str(folder / interpreter), version, str(folder / "listing"), "repo", str(output)
    )
    return {str(path.relative_to(output)): path.read_bytes() for path in output.rglob("*.pyc")}


def test_what_compiles_is_compiled_to_the_same_bytes_anywhere(tmp_path, monkeypatch):
    first = compiled(tmp_path / "one", sys.executable)
    ending = f"{sys.implementation.cache_tag}.pyc"
    assert set(first) == {f"a/__pycache__/naïve name.{ending}", f"a/b/__pycache__/deep.{ending}"}
    monkeypatch.setenv("PYTHONOPTIMIZE", "2")
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    assert compiled(tmp_path / "another/place", sys.executable) == first


@pytest.mark.parametrize("interpreter", ["other machine", "absent", "/bin/false"])
def test_a_cross_build_uses_its_own_python_or_none(tmp_path, interpreter):
    assert compiled(tmp_path / "same", interpreter) == compiled(tmp_path / "own", sys.executable)
    assert compiled(tmp_path / "other", interpreter, version="3.99") == {}
