"""Runs the commands of gpu_runfiles/_release/action.py."""

load("//launcher/rules/private:tool.bzl", "TOOL", "run_tool")

visibility("//...")

# The ending of a tar's name for each `compression`.
ENDINGS = {"gzip": ".tar.gz", "none": ".tar", "zstd": ".tar.zst"}

PACK_ATTRIBUTES = TOOL | {
    "compression": attr.string(),
    "_zstd": attr.label(
        default = lambda compression: Label("@gpu_runfiles_wheels//:zstd") if compression == "zstd" else None,
        cfg = "exec",
    ),
}

def pack(ctx, command, arguments, outputs, inputs = [], **action):
    """Declares one action.

    Args:
      ctx: The context of a rule with PACK_ATTRIBUTES.
      command: Its name.
      arguments: Each is a File, or what `listing` has returned.
      outputs: Those among the arguments that it writes. It reads the others.
      inputs: Depsets of what else it reads.
      **action: What else `ctx.actions.run` takes.
    """
    is_tar = outputs[0].basename.endswith(ENDINGS[ctx.attr.compression])
    zstd = ctx.files._zstd if is_tar else []
    modules = ["--zstd=" + file.path for file in zstd if file.basename.startswith("_zstd.cpython-")]
    files = [getattr(each, "listing", each) for each in arguments]
    listed = [each.files for each in arguments if hasattr(each, "listing")]
    run_tool(
        ctx,
        [command] + files + modules,
        inputs = depset(zstd + [file for file in files if file not in outputs], transitive = listed + inputs),
        outputs = outputs,
        # Moving gigabytes to a cache and back takes longer than packing them again.
        execution_requirements = {"no-remote-cache": "1"} if is_tar else {},
        mnemonic = "GpuRelease" + command.title().replace("_", ""),
        progress_message = "Writing %{output}",
        **action
    )

def listing(ctx, name, content, files = []):
    """Writes what a command reads. It returns that as `listing`, with the `files` that the command opens."""
    file = ctx.actions.declare_file("%s.%s.json" % (ctx.label.name, name))
    ctx.actions.write(file, json.encode(content))
    return struct(listing = file, files = depset(files))
