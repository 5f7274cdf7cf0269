"""The action that reads an SDK or a wheel, once however many programs use it."""

load(":files.bzl", "runfile_name", "title")
load(":names.bzl", "is_in_vendor_folder", "is_link_stub", "is_shared_library")
load(":vendors.bzl", "RECORDS")

visibility("//...")

TOOL = {"_tool": attr.label(default = ":tool", executable = True, cfg = "exec")}

def _listing_lines(file, expander):
    return ["%s\t%s" % (runfile_name(each), each.path) for each in expander.expand(file)]

def _scan(ctx, name, listed, read, **fields):
    output = ctx.actions.declare_file("%s.%s" % (ctx.label.name, name))
    listing = ctx.actions.args().set_param_file_format("multiline").use_param_file("%s", use_always = True)
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = ["scan", output.path, listing.add_all(listed, map_each = _listing_lines)],
        inputs = read,
        outputs = [output],
        mnemonic = "GpuScan",
        progress_message = "Reading the libraries of %{label}",
        use_default_shell_env = True,
    )
    return struct(output = output, **fields)

def scan_sdk(ctx, sdk, number = 0):
    """Scans an SDK.

    Args:
      ctx: The context of an aspect on the SDK's target.
      sdk: A GpuSdkInfo.
      number: Tells the SDKs of one target apart.

    Returns:
      A scan: its `output`, the `files` that it stands for, and for an SDK that `sdk` and its `label`.
    """
    files = []
    for file in sdk.files.to_list():
        name = runfile_name(file) + "/"
        if not name.startswith(sdk.root + "/"):
            fail("%s: its GpuSdkInfo has %s, which is not under its root %s. Give the runfile path of a folder that holds them all." % (title(ctx.label), name[:-1], sdk.root))
        if not is_link_stub(name[len(sdk.root):]):
            files.append(file)
    read = [file for file in files if file.is_directory or is_shared_library(file.basename) or RECORDS in file.path]
    return _scan(ctx, "gpu_sdk_%d" % number, files, read, files = depset(files), sdk = sdk, label = title(ctx.label))

def _is_library(file):
    return file.basename.startswith("lib") and is_shared_library(file.basename)

def scan_by_name(ctx, candidates):
    """Scans the libraries among files that are in no SDK, with the data of their wheels.

    Args:
      ctx: The context of the rule, or of an aspect on the target, that has the files.
      candidates: The files.

    Returns:
      A list with one scan, or with none if the files can't matter to a plan.
    """
    files = [file for file in candidates if file.extension not in ("py", "pyc", "pyi") and ("-packages/" in file.path or _is_library(file))]
    read = [file for file in files if _is_library(file)]
    if not (read or [file for file in files if "gfx" in file.basename or is_in_vendor_folder(file.path.rpartition("-packages/")[2])]):
        return []
    listed = [file for file in files if _is_library(file) or not (file.extension in ("cuh", "h", "hpp") or is_shared_library(file.basename))]
    return [_scan(ctx, "gpu_scan", listed, read, files = depset(files), sdk = None)]
