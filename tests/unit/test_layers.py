"""Imports go one way, and only `_vendors` knows the vendors. docs/architecture.md has the order."""

import ast
import graphlib
from pathlib import Path

import pytest

from support.commands import REPOSITORY

PACKAGE = REPOSITORY / "launcher/gpu_runfiles"
LAYERS = [
    *("_formats", "_vendors", "_host", "_lock", "_plan", "_bytecode"),
    *("_launch", "_sdist", "_testing", "_release", "_runtime", "_commands"),
]


def imports_of(path: Path) -> set[str]:
    """Returns what a module imports of this package, also inside functions."""
    found = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return {name.partition(".")[2] for name in found if name.startswith("gpu_runfiles.")}


def imports(layer: str) -> set[str]:
    return set().union(*map(imports_of, (PACKAGE / layer).rglob("*.py")))


def test_no_modules_import_each_other():
    paths = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imports_of(path)}
        for module, path in paths.items()
    }
    assert "_plan.elf" in graph["_plan.scan"]
    graphlib.TopologicalSorter(graph).prepare()


def test_every_module_is_in_a_layer():
    tops = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert tops == {*LAYERS, "__init__.py", "__main__.py"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_above_it(layer):
    above = ["_formats", "_host"] if layer == "_launch" else LAYERS[: LAYERS.index(layer)]
    assert {name.partition(".")[0] for name in imports(layer)} <= {layer, *above}


@pytest.mark.parametrize("layer", [each for each in LAYERS if each != "_vendors"])
def test_no_other_layer_imports_one_vendor(layer):
    vendors = [path.parent.name for path in PACKAGE.glob("_vendors/*/__init__.py")]
    prefixes = tuple(f"_vendors.{name}" for name in vendors)
    assert not [name for name in imports(layer) if name.lower().startswith(prefixes)]
