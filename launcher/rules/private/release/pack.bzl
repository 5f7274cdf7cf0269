"""Runs the commands of gpu_runfiles/_release/action.py."""

load("//launcher/rules/private:tool.bzl", "TOOL", "run_tool")

visibility("//...")

# The ending of a tar's name for each `compression`.
ENDINGS = {"gzip": ".tar.gz", "none": ".tar", "zstd": ".tar.zst"}

PACK_ATTRIBUTES = TOOL | {
    "compression": attr.string(),
    "_zstd": attr.label(default = lambda compression: Label("@gpu_runfiles_wheels//:zstd") if compression == "zstd" else None, cfg = "exec"),
}

def pack(ctx, command, output, listings, more_outputs = [], more_arguments = []):
    """Declares one action.

    Args:
      ctx: The context of a rule with PACK_ATTRIBUTES.
      command: Its name.
      output: What it writes.
      listings: What it reads, each a `listing` with the `files` that it names.
      more_outputs: What else it writes.
      more_arguments: What follows the listings.
    """
    is_tar = output.basename.endswith(ENDINGS[ctx.attr.compression])
    zstd = ctx.files._zstd if is_tar else []
    run_tool(
        ctx,
        [command, output] + [each.listing for each in listings] + more_arguments + ["--zstd=" + file.path for file in zstd if file.basename.startswith("_zstd.cpython-")],
        inputs = depset(zstd + [each.listing for each in listings], transitive = [each.files for each in listings]),
        outputs = [output] + more_outputs,
        # Moving gigabytes to a cache and back takes longer than packing them again.
        execution_requirements = {"no-remote-cache": "1"} if is_tar else {},
        mnemonic = "GpuRelease" + command.capitalize(),
        progress_message = "Writing %{output}",
    )

def listing(ctx, name, content, files = []):
    """Writes what a command reads. It returns that as `listing`, with the `files` that it names."""
    file = ctx.actions.declare_file("%s.%s.json" % (ctx.label.name, name))
    ctx.actions.write(file, json.encode(content))
    return struct(listing = file, files = depset(files))
