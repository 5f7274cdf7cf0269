"""Gives an SDK's headers to C++ rules, after those of any dependency.

Its folders are system folders, which come last. But CPATH comes before those, and may name a host's
toolkit. So the headers that belong to the SDK's libraries also have *forwarders* in a folder for -I.
"""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:names.bzl", "is_shared_library")
load("//launcher/rules/private:vendors.bzl", "COMPILERS")

visibility("//...")

FORWARDERS = ".system_headers"

_HEADER_ONLY = tuple([folder + "/" for facts in COMPILERS.values() for folder in facts["header_only"]])

# The pragma keeps the build's warnings from them.
_WRITE = """
folder=$1
while IFS= read -r name && IFS= read -r path; do
  [ -d "$folder/${name%/*}" ] || mkdir -p "$folder/${name%/*}" || exit
  printf '#pragma GCC system_header\\n#include "%s"\\n' "$path" >"$folder/$name" || exit
done <"$2"
"""

def _of_other_libraries(packages):
    """Returns, as keys, the files of the packages that have libraries and none for GPUs, such as zlib."""
    found = {}
    for package in [each for each in packages if each.kind == "archive" and not each.vendors]:
        files = package.files.to_list()
        if any([is_shared_library(file.basename) for file in files]):
            found |= {file: None for file in files}
    return found

def _spelled(file, forwarder):
    """Under --experimental_output_paths=strip, the folder of generated files has another name in a compile."""
    if file.is_source or file.root.path != forwarder.root:
        return file.path
    depth = forwarder.path.removeprefix(forwarder.root + "/").count("/")
    return "../" * depth + file.path.removeprefix(forwarder.root + "/")

def write_forwarders(ctx, includes, headers, packages):
    """Writes one for each outer header of the SDK's own libraries.

    Args:
      ctx: The context of a rule or an aspect.
      includes: The folders to search.
      headers: A list of the files in those.
      packages: The PackageInfo that they come from.

    Returns:
      Their `folder`, which is a tree artifact, and their `names` in it.
    """
    output = ctx.actions.declare_directory(ctx.label.name + FORWARDERS)
    others = _of_other_libraries(packages)
    paths = {}
    for folder in includes:
        for file in headers:
            name = file.path.removeprefix(folder + "/")
            is_outer = name != file.path and name.count("/") < 2 and file.extension in ("cuh", "h", "hpp")
            if is_outer and name not in paths and not name.startswith(_HEADER_ONLY) and file not in others:
                paths[name] = _spelled(file, struct(path = output.path + "/" + name, root = output.root.path))

    listing = ctx.actions.declare_file(ctx.label.name + FORWARDERS + ".listing")
    ctx.actions.write(listing, "".join(["./%s\n%s\n" % each for each in paths.items()]))
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = ["-c", _WRITE, "sh", output.path, listing.path],
        inputs = [listing],
        outputs = [output],
        mnemonic = "GpuHeaders",
        use_default_shell_env = True,
    )
    return struct(folder = output, names = paths.keys())

def headers_of(toolkit):
    """Returns the CcInfo of an SDK's headers."""
    return CcInfo(compilation_context = cc_common.create_compilation_context(
        defines = depset(toolkit.vendor.facts.defines if toolkit.vendor else []),
        headers = depset([toolkit.forwarders.folder], transitive = [toolkit.headers]),
        includes = depset([toolkit.forwarders.folder.path]),
        quote_includes = depset(["."]),
        system_includes = depset(toolkit.includes),
    ))

def _has_own_copy(sdk, folders, headers):
    """Says whether a dependency's system folder has a header that a forwarder would hide."""
    paths = {file.path: None for file in headers.to_list()} if folders else {}
    return any([folder + "/" + name in paths for folder in folders for name in sdk.forwarders.names])

def with_sdk_last(sdk, own, deps):
    """Merges the headers of a target. A dependency that has the same SDK would put that among the others.

    Args:
      sdk: Its ToolkitInfo.
      own: Its own CompilationContext.
      deps: CcInfos.

    Returns:
      A CompilationContext.
    """
    infos = [CcInfo(compilation_context = own)] + deps + [headers_of(sdk)]
    merged = cc_common.merge_cc_infos(cc_infos = infos).compilation_context
    system = depset(transitive = [merged.system_includes, getattr(merged, "external_includes", depset())]).to_list()
    system = [folder for folder in system if folder not in sdk.includes]
    plain = [folder for folder in merged.includes.to_list() if not folder.endswith(FORWARDERS)]
    forwarders = [folder for folder in merged.includes.to_list() if folder.endswith(FORWARDERS)]

    # With no forwarders, a toolkit in CPATH fails the check for the host's headers.
    is_hidden = len(forwarders) == 1 and _has_own_copy(sdk, system, merged.headers)
    return cc_common.create_compilation_context(
        defines = merged.defines,
        headers = merged.headers,
        includes = depset(plain + ([] if is_hidden else [sdk.forwarders.folder.path] + forwarders)),
        local_defines = own.local_defines,
        quote_includes = merged.quote_includes,
        system_includes = depset(system + sdk.includes),
    )
