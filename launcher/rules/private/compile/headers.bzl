"""Gives an SDK's headers to C++ rules."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

visibility("//...")

FORWARDERS = ".system_headers"

_WRITE = """
folder=$1
while IFS= read -r name && IFS= read -r path; do
  [ -d "$folder/${name%/*}" ] || mkdir -p "$folder/${name%/*}" || exit
  printf '#pragma GCC system_header\\n#include "%s"\\n' "$path" >"$folder/$name" || exit
done <"$2"
"""

def write_forwarders(ctx, includes, headers):
    """Writes a header that makes each outer one of an SDK a system header.

    So the build's warnings don't apply to them. With -isystem they would come after CPATH.

    Args:
      ctx: The context of a rule or an aspect.
      includes: The folders to search.
      headers: A list of the files in those.

    Returns:
      A tree artifact.
    """
    paths = {}
    for folder in includes:
        for file in headers:
            name = file.path.removeprefix(folder + "/")
            if name != file.path and name.count("/") < 2 and file.extension in ("cuh", "h", "hpp"):
                paths.setdefault("./" + name, file.path)
    output, listing = ctx.actions.declare_directory(ctx.label.name + FORWARDERS), ctx.actions.declare_file(ctx.label.name + FORWARDERS + ".listing")
    ctx.actions.write(listing, "".join(["%s\n%s\n" % each for each in paths.items()]))
    ctx.actions.run(executable = "/bin/sh", arguments = ["-c", _WRITE, "sh", output.path, listing.path], inputs = [listing], outputs = [output], mnemonic = "GpuHeaders", use_default_shell_env = True)
    return output

def headers_of(toolkit):
    """Returns the CcInfo of an SDK's headers."""
    return CcInfo(compilation_context = cc_common.create_compilation_context(
        defines = depset(toolkit.vendor.facts.defines if toolkit.vendor else []),
        headers = depset([toolkit.forwarders], transitive = [toolkit.headers]),
        includes = depset([toolkit.forwarders.path] + toolkit.includes),
        quote_includes = depset(["."]),
    ))
