"""Pins what is public. Users rely on each line of these tables, so change one only on purpose."""

import argparse
import ast
import enum
import importlib
import inspect
import json
import pkgutil
import re

import yaml

import gpu_runfiles
from gpu_runfiles import _cli
from gpu_runfiles._runtime.apis.cufft import API
from gpu_runfiles._runtime.plugins import catalog
from support.bazel import MODULE
from support.commands import REPOSITORY, tracked

KERNEL_OPTIONS = "cache_preference=CachePreference.NONE, device=0"
PYTHON = {
    "audit": "()",
    "environ": "()",
    "find": "(name)",
    "load": "(name, scope='local')",
    "register_rpath": "(folder)",
    "stub": "(name)",
    "LibraryNotFoundError": OSError,
    "NoDeviceError": RuntimeError,
    "GpuError": RuntimeError,
    "Platform": {"CUDA": "cuda", "ROCM": "rocm", "HOST": "host"},
    "PluginKind": {"BLAS": "blas", "DNN": "dnn", "FFT": "fft", "RNG": "rng"},
    "CachePreference": {"NONE": "none", "SHARED": "shared", "L1": "l1", "EQUAL": "equal"},
    "PluginRegistry": {
        "__init__": "()",
        "shared": "()",
        "register": "(platform, kind, name, factory)",
        "set_default": "(platform, kind, name)",
        "has_factory": "(platform, kind, name=None)",
        "get_factory": "(platform, kind, name=None)",
    },
    "Kernel": {
        "__init__": f"(platform, image, name, *, arity, {KERNEL_OPTIONS})",
        "compile": f"(platform, source, name, *, arity, options=(), {KERNEL_OPTIONS})",
        "launch": "(grid, block, *arguments, shared_bytes=0, stream=0)",
        "arity": "property",
        "cache_preference": "attribute",
        "handle": "property",
    },
}

OPERATIONS = {
    "blas": {"matmul": "(a, b, m, n, k)"},
    "dnn": {"convolve": "(images, filters, image_shape, filter_shape)"},
    "fft": {"transform": "(signal, inverse=False)"},
    "rng": {"uniform": "(count, seed)"},
}

COMMANDS = {
    "lock": "[--check] [--no-urls] [file]",
    "run": "[--sdk DIR] [--allow-host GLOB] COMMAND [COMMAND ...]",
    "doctor": "[--sdk DIR] [--json]",
    "check": "[--sdk DIR]",
    "bazelrc": "",
}

VARIABLES = {"COMMAND", "DEVICES", "MIRROR_", "TESTS_PER_DEVICE", "TRACE"}

MACROS = {
    "gpu_py_binary": "name, sdks=[], allow_host=[], **kwargs",
    "gpu_py_test": "name, sdks=[], allow_host=[], gpus=0, pytest=False, **kwargs",
    "gpu_binary": "name, binary, sdks=[], allow_host=[], **kwargs",
    "gpu_test": "name, test, sdks=[], allow_host=[], gpus=0, **kwargs",
    "gpu_release": "name, binary, **kwargs",
}

# What the rule beneath a macro takes, besides what all rules of its sort do.
ATTRIBUTES = {
    "gpu_binary": {"allow_host", "binary", "data", "env", "sdks"},
    "gpu_test": {"allow_host", "data", "env", "env_inherit", "gpus", "sdks"},
    "gpu_release": {"binary"},
}

REFUSED = {
    "gpu_py_binary": {"gpus", "pytest"},
    "gpu_binary": {"deps", "gpus", "pytest", "srcs", "stands_in"},
    "gpu_test": {"binary", "deps", "pytest", "srcs", "stands_in"},
    "gpu_release": {"app_layer", "bill", "sdk_layer", "whole"},
}

TARGETS = {"//:cli", "//:lib", "//:skip_gpu_tests"}

# Not for users, but visible since macros and generated repositories name them from outside.
PLUMBING = {
    "//launcher/rules:_lib",
    "//launcher/rules:_linux",
    "//launcher/rules:_linux_unless_skipped",
    "//launcher/rules:_pytest",
    "//third_party:linux-aarch64",
    "//third_party:linux-x86_64",
}

LOADABLE = {"defs.bzl", "extensions.bzl"}


def public(names) -> set[str]:
    return {name for name in names if not name.startswith("_")}


def signature(function) -> str:
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return re.sub(r"<([\w.]+): '\w+'>", r"\1", str(inspect.Signature(plain)))


def members(cls) -> dict[str, str]:
    """Instances of some classes need a GPU, so their attributes are read from the source."""
    source = "".join(inspect.getsource(each) for each in cls.__mro__[:-1])
    found = dict.fromkeys(public(re.findall(r"\bself\.(\w+)", source)), "attribute")
    for name in public(dir(cls)):
        member = getattr(cls, name)
        found[name] = signature(member) if callable(member) else type(member).__name__
    return found


def shape(value) -> object:
    if not inspect.isclass(value):
        return signature(value)
    if issubclass(value, Exception):
        return value.__base__
    if issubclass(value, enum.Enum):
        return {each.name: each.value for each in value}
    return members(value) | {"__init__": signature(value)}


def test_python_names_and_signatures():
    assert {name: shape(getattr(gpu_runfiles, name)) for name in gpu_runfiles.__all__} == PYTHON
    assert public(vars(gpu_runfiles)) == set(PYTHON)
    assert not public(module.name for module in pkgutil.iter_modules(gpu_runfiles.__path__))


def test_returned_objects():
    assert public(dir(gpu_runfiles.audit())) == {"allowed", "driver", "leaks", "vendored"}
    error = gpu_runfiles.GpuError("f", 1, "FAILED")
    assert public(vars(error)) == {"detail", "function", "name", "status"}
    assert public(dir(gpu_runfiles.stub("cufft"))) == {
        *API.signatures,
        *API.statuses,
        *API.constants,
    }


def test_built_in_plugins():
    for plugin in catalog.BUILT_IN:
        registry = gpu_runfiles.PluginRegistry.shared()
        assert not public(dir(registry.get_factory(plugin.platform, plugin.kind, plugin.name)))
        module = importlib.import_module(f"{catalog.__package__}.{plugin.platform.value}")
        assert members(getattr(module, plugin.class_name)) == OPERATIONS[plugin.kind.value]


def test_commands_and_flags():
    (commands,) = (
        action.choices
        for action in _cli._parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    )
    usages = {name: each.format_usage().partition("[-h]")[2] for name, each in commands.items()}
    assert {name: " ".join(usage.split()) for name, usage in usages.items()} == COMMANDS


def test_variables():
    source = "".join((REPOSITORY / name).read_text() for name in tracked("launcher", "third_party"))
    without_include_guards = re.sub(r"#(ifndef|define) \w+", "", source)
    found = re.findall(r"\bGPU_RUNFILES_(MIRROR_|[A-Z_]+)", without_include_guards)
    assert set(found) == VARIABLES


def definitions(file: str) -> dict[str, ast.AST]:
    """Starlark is Python's syntax, and a file doesn't export what it loads."""
    found = {}
    for node in ast.parse((REPOSITORY / file).read_text()).body:
        if isinstance(node, ast.FunctionDef):
            found[node.name] = node.args
        elif isinstance(node, ast.Assign):
            found[ast.unparse(node.targets[0])] = node.value
    return {name: found[name] for name in public(found)}


def test_macros_and_their_arguments():
    assert {name: ast.unparse(node) for name, node in definitions("defs.bzl").items()} == MACROS


def test_the_extension_and_its_tag():
    def keys(call, keyword):
        (mapping,) = (each.value for each in call.keywords if each.arg == keyword)
        return dict(zip(map(ast.literal_eval, mapping.keys), mapping.values, strict=True))

    found = {
        (extension, tag, attribute)
        for extension, call in definitions("extensions.bzl").items()
        for tag, tag_class in keys(call, "tag_classes").items()
        for attribute in keys(tag_class, "attrs")
    }
    assert found == {("gpu", "sdks", "lock")}


def test_visible_targets(workspace):
    # `...` would follow the links that Bazel leaves in a checkout.
    packages = [name.rpartition("/")[0] for name in tracked("*BUILD.bazel", ":!e2e", ":!tests")]
    everything = " + ".join(f"@gpu_runfiles//{package}:*" for package in packages)
    workspace.package("outsider", 'filegroup(name = "outsider")')
    listing = workspace.bazel("query", f"visible(//outsider, {everything})").stdout
    assert {label.removeprefix("@gpu_runfiles") for label in listing.split()} == TARGETS | PLUMBING


def test_loadable_files(workspace):
    files = tracked("*.bzl", ":!tests")
    for number, file in enumerate(files):
        package, _, name = file.rpartition("/")
        load = f'load("@gpu_runfiles//{package}:{name}", "absent")'
        workspace.write({f"loads/{number}/BUILD.bazel": load})
    errors = workspace.bazel("query", "-k", "//loads/...", fails=True).stderr
    opened = re.findall(r"gpu_runfiles[~+]?//(\S+\.bzl)' does not contain symbol", errors)
    assert {label.replace(":", "/").lstrip("/") for label in opened} == LOADABLE
    closed = set(re.findall(r"(\S+) is not visible for loading", errors))
    assert len(closed) == len(files) - len(LOADABLE)


def call(macro: str, more: str = "") -> str:
    wrapped = {"gpu_py_binary": "main", "gpu_test": "test"}.get(macro, "binary")
    return f'{macro}(name = "{macro}", {wrapped} = "wrapped.py", {more})\n'


def test_no_attribute_of_the_rules_beneath_gets_through(workspace):
    sorts = {"gpu_binary": "executable = True", "gpu_test": "test = True", "gpu_release": ""}
    bare = "".join(f"bare_{name} = rule(lambda ctx: [], {sort})\n" for name, sort in sorts.items())
    build = "".join(f'{call(name)}bare_{name}(name = "bare_{name}")\n' for name in sorts)
    loads = f'load(":bare.bzl", {", ".join(repr(f"bare_{name}") for name in sorts)})'
    workspace.package("rules", build, loads=loads, bare_bzl=bare)
    lines = workspace.bazel("query", "--output=streamed_jsonproto", "//rules:all").stdout
    taken = {
        rule["name"].partition(":")[2]: {each["name"] for each in rule["attribute"]}
        for rule in (json.loads(line)["rule"] for line in lines.splitlines())
    }
    for name, expected in ATTRIBUTES.items():
        own = taken[name] - taken[f"bare_{name}"] - REFUSED[name]
        assert {each for each in own if each[0] not in "$:"} == expected


def test_an_attribute_that_is_not_a_macros_gets_a_remedy(workspace):
    cases = {(macro, attribute) for macro, refused in REFUSED.items() for attribute in refused}
    for macro, attribute in cases:
        workspace.package(f"refused/{macro}/{attribute}", call(macro, f"{attribute} = 1"))
    errors = workspace.bazel("query", "-k", "//refused/...", fails=True).stderr
    assert set(re.findall(r"fail: \w+: (\w+) has no attribute `(\w+)`\. \w", errors)) == cases


def test_the_registrys_presubmit_passes(workspace):
    presubmit = yaml.safe_load((REPOSITORY / ".bcr/presubmit.yml").read_text())["bcr_test_module"]
    (task,) = presubmit["tasks"].values()
    # As a dependency, it needs no Bazel server of its own.
    smoke = f"""
bazel_dep(name = "gpu_runfiles_smoke")
local_path_override(
    module_name = "gpu_runfiles_smoke",
    path = {json.dumps(str(REPOSITORY / presubmit["module_path"]))},
)
"""
    workspace.write({"MODULE.bazel": MODULE + smoke})
    targets = [f"@gpu_runfiles_smoke{each}" for each in task["test_targets"]]
    assert "PASSED" in workspace.bazel("test", *targets).stdout
