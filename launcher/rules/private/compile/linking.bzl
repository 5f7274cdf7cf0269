"""Gives an SDK's libraries to C++ rules."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "LINKED_NAMES", "runfile_name")
load("//launcher/rules/private:names.bzl", "is_gpu_library", "is_link_stub", "is_shared_library")
load(":host.bzl", "link_flags")

visibility("//...")

# nvcc links these too. Before glibc 2.34 they hold what CUB and the static libraries call.
SYSTEM_LIBRARIES = ["-Wl,--push-state,--as-needed", "-ldl", "-lpthread", "-lrt", "-Wl,--pop-state"]

def linked_with(ctx, flags, inputs, libraries = []):
    """Returns the CcInfo of these linker flags, the files that they name, and LibraryToLinks."""
    linker_input = cc_common.create_linker_input(
        owner = ctx.label,
        libraries = depset(libraries),
        user_link_flags = flags,
        additional_inputs = inputs if type(inputs) == "depset" else depset(inputs),
    )
    return CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset([linker_input])))

def to_link(ctx, tools, library):
    """Returns the LibraryToLink of a package's shared library. `tools` is what `cc_tools` returned."""
    return cc_common.create_library_to_link(
        actions = ctx.actions,
        dynamic_library = library,
        dynamic_library_symlink_path = LINKED_NAMES[1:] + runfile_name(library),
        **tools
    )

def links_beside(ctx, tools, libraries):
    """Gives libraries a link in _solib each, without linking them, and returns those.

    Bazel refuses a name such as libamdhip64.so.6.3.42134-9a63ab0, and no soname is like that.
    """
    plain = [file for file in libraries if not file.basename.rpartition(".so")[2].strip(".0123456789")]
    return [to_link(ctx, tools, file).dynamic_library for file in plain]

def as_needed(ctx, tools, libraries):
    """Returns the flags that link those of some shared libraries which the code uses.

    Args:
      ctx: The rule's context.
      tools: What `cc_tools` returned.
      libraries: Their files.

    Returns:
      A list.
    """
    folders = {file.dirname: None for file in libraries}
    search = [start + folder for folder in folders for start in ("-L", "-Wl,-rpath-link,")]

    # Some export what they have linked statically, as cuFile does `operator delete`. So the real owners come first.
    standard = [flag for flag in link_flags(ctx, tools) if flag.startswith("-l")] or ["-lstdc++", "-lm"]
    names = standard + ["-lc"] + ["-l:" + file.basename for file in libraries]
    return search + ["-Wl,--push-state,--as-needed"] + names + ["-Wl,--pop-state"] if libraries else []

def link_libraries(ctx, tools, libraries, beside):
    """Links shared libraries of an SDK.

    Args:
      ctx: The rule's context.
      tools: What `cc_tools` returned.
      libraries: Their files, by their sonames.
      beside: The SDK's files among which they find what they need themselves.

    Returns:
      The `info`, which is a CcInfo, and the `links` that have to be among the runfiles.
    """
    folders = {file.dirname: None for file in libraries}
    neighbours = [file for file in beside if file.dirname in folders and is_shared_library(file.basename)]
    needs = [file for file in neighbours if not is_link_stub("/%s/" % paths.basename(file.dirname))]

    # GNU ld reads a library's needs too, and would take the host's.
    flags = ["-Wl,-rpath-link," + folder for folder in folders]

    # For a program with no launcher. The older kind of search path comes before LD_LIBRARY_PATH, and
    # serves the libraries' own needs too. An SDK's other libraries, such as libz, must not be on it.
    flags.append("-Wl,--disable-new-dtags")
    indirect = [file for file in needs if is_gpu_library(file.basename) and file not in libraries]
    links = links_beside(ctx, tools, indirect)

    # The program runs on that copy where it is newer than the one that the toolchain links.
    if [file for file in needs if file.basename.startswith("libstdc++.")]:
        flags.append("-Wl,--allow-shlib-undefined")
    linked = [to_link(ctx, tools, file) for file in libraries]
    return struct(info = linked_with(ctx, flags, needs + links, linked), links = links)

def link_archives(ctx, archives):
    """Returns the CcInfo of an SDK's static libraries. As flags they follow all that may need them."""
    group = ["-Wl,--start-group"] + [each.path for each in archives] + ["-Wl,--end-group"]
    return linked_with(ctx, group + SYSTEM_LIBRARIES, archives)

def as_one_input(ctx, infos):
    """Joins what a target links itself. cc_shared_library refuses an input that has only a shared library.

    Args:
      ctx: The rule's context.
      infos: CcInfos that it made.

    Returns:
      A CcInfo.
    """
    inputs = [each for info in infos for each in info.linking_context.linker_inputs.to_list()]
    return linked_with(
        ctx,
        [flag for each in inputs for flag in each.user_link_flags],
        [file for each in inputs for file in each.additional_inputs],
        [library for each in inputs for library in each.libraries],
    )
