"""Compiles a package's Python sources once, for the Python of its configuration.

Runfiles are read-only or thrown away, so Python would compile them at every start.
"""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("//launcher/rules/private:files.bzl", "by_folder", "listing_line")
load("//launcher/rules/private:names.bzl", "is_gpu_library")
load("//launcher/rules/private:rules_python.bzl", "PRECOMPILE_FLAG")
load("//launcher/rules/private:tool.bzl", "IN_A_WORKER", "TOOL", "run_tool")

visibility("//...")

_TOOLCHAIN = Label("@rules_python//python:toolchain_type")

# No program imports these, or they are wheels.
_NOT_STANDARD_LIBRARY = ("/dist-packages/", "/idlelib/", "/site-packages/", "/test/", "/turtledemo/")

ToolchainPythonInfo = provider(
    doc = "The Python of a configuration.",
    fields = {
        "bytecode": "That of its standard library, as a package has it.",
        "gpu_files": "What `gpu_files_of` returns for it.",
        "is_precompiling": "Whether rules_python's flag has it write bytecode itself.",
        "runtime": "Its PyRuntimeInfo, or None.",
    },
)

# What a rule or an aspect needs in order to make packages.
PACKAGE_ATTRIBUTES = TOOL | {"_python": attr.label(default = ":python")}

def _listing_lines(file, expander):
    return [listing_line(each) for each in expander.expand(file) if each.extension == "py"]

def compile_python(ctx, python, name, sources, outputs):
    """Declares the action. It leaves the outputs empty if no such Python runs in the build.

    Args:
      ctx: The context of a rule or an aspect that has TOOL.
      python: The PyRuntimeInfo to compile for.
      name: A name for its own files.
      sources: A list of Python files and tree artifacts.
      outputs: A tree artifact for each folder among the runfiles that gets bytecode.
    """
    listing = ctx.actions.declare_file(name + ".listing")
    lines = ctx.actions.args().set_param_file_format("multiline")
    ctx.actions.write(listing, lines.add_all(sources, map_each = _listing_lines))
    version = getattr(python, "interpreter_version_info", None)
    release = "%s.%s" % (version.major, version.minor) if version else ""
    places = [word for pair in outputs.items() for word in pair]
    interpreter = [python.interpreter] if python.interpreter else []
    run_tool(
        ctx,
        ["bytecode", python.interpreter or python.interpreter_path, release, listing] + places,
        inputs = depset([listing] + sources + interpreter, transitive = [python.files or depset()]),
        outputs = outputs.values(),
        execution_requirements = IN_A_WORKER,
        mnemonic = "GpuBytecode",
        progress_message = "Compiling the Python files of %{label}",
    )

def bytecode_of(ctx, python, key, folders):
    """Compiles a package.

    Args:
      ctx: The context of a rule or an aspect that has TOOL.
      python: The PyRuntimeInfo to compile for, or None.
      key: Tells the package from others of this target.
      folders: Its files, as `by_folder` sorts them.

    Returns:
      Runfiles with a `__pycache__` beside the sources, or None. They are `root_symlinks`, since
      rules_python declares files of its own at those paths.
    """
    name = "%s.%x.gpu_bytecode" % (ctx.label.name, hash(key) & 0xffffffff)
    sources, caches = [], {}
    for folder, files in folders.items() if python else []:
        own = [file for file in files if file.extension == "py"]
        if own and folder + "__pycache__/" not in folders:
            sources += own
            caches[folder + "__pycache__"] = ctx.actions.declare_directory("%s/%d" % (name, len(caches)))
    if not caches:
        return None
    compile_python(ctx, python, name, sources, caches)
    return ctx.runfiles(root_symlinks = caches)

def _toolchain_of(ctx, python):
    """Returns the ToolchainPythonInfo if it is of this PyRuntimeInfo. That one target works for all programs."""
    toolchain = ctx.attr._python[ToolchainPythonInfo]
    return toolchain if toolchain.runtime and toolchain.runtime.interpreter == python.interpreter else None

def standard_bytecode(ctx, python):
    """Returns that of a PyRuntimeInfo's standard library."""
    toolchain = _toolchain_of(ctx, python)
    return toolchain.bytecode if toolchain else None

def bytecode_runfiles(ctx, packages):
    """Gathers a program's bytecode, in which no folder may come twice.

    Args:
      ctx: The program's rule context.
      packages: A list. Those of launched programs in `data` come first, as their bytecode is there already.

    Returns:
      A list of runfiles.
    """
    by_root = {}
    for package in packages:
        if package.bytecode:
            by_root.setdefault(package.root, {})[package.bytecode] = None
    found = []
    for same in by_root.values():
        if len(same) == 1:
            found += same.keys()
            continue
        folders = {}
        for runfiles in reversed(same.keys()):
            folders |= {link.path: link.target_file for link in runfiles.root_symlinks.to_list()}
        found.append(ctx.runfiles(root_symlinks = folders))
    return found

def gpu_files_of(ctx, python):
    """Returns all files of an interpreter that has GPU libraries installed in it, or else none."""
    toolchain = _toolchain_of(ctx, python)
    return toolchain.gpu_files if toolchain else _gpu_files(python)

def _gpu_files(python):
    files = (python.files or depset()).to_list()
    has_gpu_library = any([".so" in file.basename and is_gpu_library(file.basename) for file in files])
    return files if has_gpu_library else []

def _is_standard_library(file):
    path = "/" + file.path.rpartition("/lib/python")[2]
    return not any([folder in path for folder in _NOT_STANDARD_LIBRARY])

def _toolchain_python(ctx):
    toolchain = ctx.toolchains[_TOOLCHAIN]
    python = toolchain.py3_runtime if toolchain else None
    files = python.files.to_list() if python and python.files else []
    standard = [file for file in files if _is_standard_library(file)]
    is_precompiling = bool(PRECOMPILE_FLAG) and ctx.attr._precompile[BuildSettingInfo].value.endswith("enabled")
    return [ToolchainPythonInfo(
        bytecode = bytecode_of(ctx, python, "", by_folder(standard)),
        gpu_files = _gpu_files(python) if python else [],
        is_precompiling = is_precompiling,
        runtime = python,
    )]

toolchain_python = rule(
    implementation = _toolchain_python,
    attrs = TOOL | {"_precompile": attr.label(default = PRECOMPILE_FLAG)},
    toolchains = [config_common.toolchain_type(_TOOLCHAIN, mandatory = False)],
)
