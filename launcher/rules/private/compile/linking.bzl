"""Gives an SDK's headers and libraries to C++ rules."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "LINKED_NAMES", "runfile_name")
load("//launcher/rules/private:names.bzl", "is_link_stub", "is_shared_library")

visibility("//...")

def headers_of(toolkit):
    """Returns the CcInfo of an SDK's headers. As system headers they would come after CPATH."""
    return CcInfo(compilation_context = cc_common.create_compilation_context(
        defines = depset(toolkit.vendor.facts.defines if toolkit.vendor else []),
        headers = toolkit.headers,
        includes = depset(toolkit.includes),
    ))

def linked_with(ctx, flags, inputs, libraries = []):
    """Returns the CcInfo of these linker flags, the files that they name, and LibraryToLinks."""
    linker_input = cc_common.create_linker_input(
        owner = ctx.label,
        libraries = depset(libraries),
        user_link_flags = flags,
        additional_inputs = depset(inputs),
    )
    return CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset([linker_input])))

def link_libraries(ctx, tools, libraries, beside):
    """Links shared libraries of an SDK.

    Args:
      ctx: The rule's context.
      tools: What `cc_tools` returned.
      libraries: Their files, by their sonames.
      beside: The SDK's files among which they find what they need themselves.

    Returns:
      A CcInfo.
    """
    to_link = [
        cc_common.create_library_to_link(actions = ctx.actions, dynamic_library = file, dynamic_library_symlink_path = LINKED_NAMES[1:] + runfile_name(file), **tools)
        for file in libraries
    ]
    folders = {file.dirname: None for file in libraries}
    needs = [file for file in beside if file.dirname in folders and is_shared_library(file.basename) and not is_link_stub(file.path)]

    # GNU ld reads a library's needs too, and would take the host's.
    flags = ["-Wl,-rpath-link," + folder for folder in folders]

    # The program runs on that copy where it is newer than the one that the toolchain links.
    if [file for file in needs if file.basename.startswith("libstdc++.")]:
        flags.append("-Wl,--allow-shlib-undefined")
    return linked_with(ctx, flags, needs, to_link)
