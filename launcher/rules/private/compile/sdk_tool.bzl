"""The rule of the targets in `@SDK//tools`."""

load("@bazel_skylib//lib:shell.bzl", "shell")
load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private:names.bzl", "is_shared_library", "root_above")
load("//launcher/rules/private/packages:aspect.bzl", "packages_aspect")
load("//launcher/rules/private/packages:bytecode.bzl", "PACKAGE_ATTRIBUTES")
load("//launcher/rules/private/packages:collect.bzl", "collect")
load("//launcher/rules/private/packages:providers.bzl", "LockedInfo")
load(":compilers.bzl", "COMPILERS_OF")
load(":sdk_targets.bzl", "packages_with")
load(":toolkit.bzl", "ToolkitInfo", "toolkit_aspect")

visibility("//...")

_COMPILERS = ("clang", "clang++", "nvcc")

def _of_compiler(sdk, name):
    """Describes one of the compiler's own programs, or returns None. Its package may not say what it needs."""
    programs = sdk.programs[COMPILERS_OF[sdk.vendor.name][0].name] if sdk.vendor else None
    if not programs or name not in sdk.vendor.facts.tools or name not in programs.by_name:
        return None

    # They call each other, as cuobjdump does nvdisasm.
    files = [programs.by_name[each] for each in sdk.vendor.facts.tools if each in programs.by_name]
    more = [programs.files, programs.link_files]
    if name in _COMPILERS:
        files += [file for file in sdk.files.values() if file.basename in sdk.vendor.facts.static_libraries]
        more.append(sdk.headers)
    return struct(
        files = depset(files, transitive = more),
        library_folders = programs.library_folders,
        packages = [],
        program = programs.by_name[name],
    )

def _of_package(ctx, sdk, name):
    """Describes any other program. Debian's expect their libraries to be installed."""
    program = sdk.files.get("bin/" + name)
    if not program:
        message = "%s: %s has no %s. Add the package that has it to gpu.yaml, and lock again."
        fail(message % (title(ctx.label), sdk.label, name))
    packages = packages_with(ctx, program)
    files = depset(transitive = [each.files for each in packages])
    root = program.dirname.removesuffix("/bin")
    folders = {file.dirname: None for file in files.to_list() if is_shared_library(file.basename)}
    folders = [each for each in folders if root_above(each) == root and "deb" in ctx.attr.sdk[LockedInfo].types]
    return struct(files = files, library_folders = folders, packages = packages, program = program)

def _tool(ctx):
    sdk, name = ctx.attr.sdk[ToolkitInfo], ctx.label.name
    tool = _of_compiler(sdk, name) or _of_package(ctx, sdk, name)
    folders = {file.dirname: runfile_name(file).rpartition("/")[0] for file in tool.files.to_list()}
    script = ctx.actions.declare_file(name)
    ctx.actions.expand_template(
        template = ctx.file._template,
        output = script,
        is_executable = True,
        substitutions = {
            "%library_folders%": " ".join([shell.quote(folders[each]) for each in tool.library_folders]),
            "%program_folders%": shell.quote(folders[tool.program.dirname]),
            "%tool%": shell.quote(runfile_name(tool.program)),
        },
    )
    default = DefaultInfo(executable = script, runfiles = ctx.runfiles(transitive_files = tool.files))

    # In a program's `data`, its packages are then a part of that program's SDK.
    return [default] + ([collect(ctx, [], [], tool.packages)] if tool.packages else [])

sdk_tool = rule(
    implementation = _tool,
    attrs = PACKAGE_ATTRIBUTES | {
        "depends": attr.string_list_dict(doc = "What each archive needs at run time."),
        "sdk": attr.label(mandatory = True, aspects = [packages_aspect, toolkit_aspect]),
        "_template": attr.label(default = ":tool.sh.tpl", allow_single_file = True),
    },
    executable = True,
)
