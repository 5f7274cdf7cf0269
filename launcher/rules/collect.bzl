"""The aspects that find a program's SDKs and wheels, each on its own target."""

load("@rules_python//python:defs.bzl", "PyRuntimeInfo")
load(":gpu_sdk.bzl", "sdks_among")
load(":names.bzl", "is_gpu_library")
load(":providers.bzl", "CarriesInfo", "GpuSdkInfo", "LaunchedInfo", "ScansInfo")
load(":scan.bzl", "TOOL", "scan_by_name", "scan_sdk")
load(":wheel_root.bzl", "join_wheels")

visibility("//...")

# Targets in the first bring their runfiles. Those in the second bring their outputs too.
_AS_DEPS = ["binary", "deps", "dynamic_deps", "exports", "implementation_deps", "runtime_deps", "venv"]
_AS_DATA = ["srcs", "data"]

def _targets(attributes, names):
    values = [getattr(attributes, name, []) for name in names]
    return [each for value in values for each in (value if type(value) == "list" else [value]) if type(each) == "Target"]

def _inherit(deps, data):
    own, borrowed, joins = [], [], []
    for targets, are_data in ((deps, False), (data, True)):
        for target in [each for each in targets if ScansInfo in each]:
            (borrowed if are_data and LaunchedInfo in target else own).append(target[ScansInfo].own)
            borrowed.append(target[ScansInfo].borrowed)
            joins.extend(target[ScansInfo].joins)
    return own, borrowed, joins

def _info(ctx, own, borrowed, joins, covers_outputs = True):
    return ScansInfo(own = own, borrowed = borrowed, joins = join_wheels(ctx, own.to_list(), joins), covers_outputs = covers_outputs)

def collect(ctx, deps, data, more_files = []):
    """Collects for a target that passes on all of its dependencies' runfiles. It flattens none.

    Args:
      ctx: The context of the rule, or of an aspect on it.
      deps: The targets whose runfiles it has.
      data: The targets whose outputs it has too.
      more_files: Its other runfiles.

    Returns:
      Its ScansInfo.
    """
    own, borrowed, joins = _inherit(deps, data)
    unscanned = [each[DefaultInfo].files for each in data if not (ScansInfo in each and each[ScansInfo].covers_outputs)]
    scans = scan_by_name(ctx, depset(more_files, transitive = unscanned).to_list())
    return _info(ctx, depset(scans, transitive = own), depset(transitive = borrowed), joins)

def carry(ctx, scans, deps = [], data = []):
    """Returns the CarriesInfo of a target that has the files of these scans among its runfiles."""
    reached = collect(ctx, deps, data)
    own = depset(transitive = [depset(scans), reached.own])
    return CarriesInfo(scans = _info(ctx, own, reached.borrowed, reached.joins))

def _search(target, ctx, deps, data):
    """Any other rule may drop a dependency's files or add its own, so its runfiles decide."""
    default = target[DefaultInfo]

    # In `deps`, a cc_library's own shared library is not even built.
    covers_outputs = ctx.rule.kind != "cc_library"
    parts = [each.files for each in (default.default_runfiles, default.data_runfiles) if each]
    present = {file: None for part in parts + ([default.files] if covers_outputs else []) for file in part.to_list()}
    inherited = _inherit(deps, data)
    own, borrowed = [
        [scan for scan in depset(transitive = scans).to_list() if all([file in present for file in scan.files.to_list()])]
        for scans in inherited[:2]
    ]
    for scan in own + borrowed:
        for file in (scan.sdk or scan).files.to_list():
            present.pop(file, None)
    return _info(ctx, depset(own + scan_by_name(ctx, present.keys())), depset(borrowed), inherited[2], covers_outputs)

def _interpreters_gpu_files(target):
    """An interpreter that is a whole environment may have GPU libraries installed in it."""
    files = (target[PyRuntimeInfo].files or depset()).to_list() if PyRuntimeInfo in target else []
    return files if [file for file in files if ".so" in file.basename and is_gpu_library(file.basename)] else []

def _named(ctx, sdks):
    scans = [scan_sdk(ctx, sdk, number) for number, sdk in enumerate(sdks)]
    return _info(ctx, depset(scans), depset(), [])

def _scans_aspect(target, ctx):
    if GpuSdkInfo in target:
        return [_named(ctx, [target[GpuSdkInfo]])]
    if LaunchedInfo in target:
        return [target[LaunchedInfo].scans]
    if CarriesInfo in target:
        return [target[CarriesInfo].scans]
    deps, data = _targets(ctx.rule.attr, _AS_DEPS), _targets(ctx.rule.attr, _AS_DATA)

    # Other rule sets use the same names, and lack this attribute of rules_python's.
    if ctx.rule.kind in ("py_binary", "py_library", "py_test") and hasattr(ctx.rule.attr, "srcs_version"):
        return [collect(ctx, deps, data, _interpreters_gpu_files(target))]
    return [_search(target, ctx, deps, data)]

scans_aspect = aspect(implementation = _scans_aspect, attr_aspects = _AS_DEPS + _AS_DATA, attrs = TOOL)

def _sdks_aspect(target, ctx):
    return [_named(ctx, [target[GpuSdkInfo]] if GpuSdkInfo in target else sdks_among(target[DefaultInfo].files.to_list()))]

sdks_aspect = aspect(doc = "Takes any target's files for SDKs.", implementation = _sdks_aspect, attrs = TOOL)
