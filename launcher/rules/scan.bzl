"""The action that reads an SDK or a wheel, once however many programs use it."""

load(":files.bzl", "LINKED_NAMES", "runfile_name", "title")
load(":names.bzl", "is_in_vendor_folder", "is_link_stub", "is_shared_library")
load(":vendors.bzl", "MERGED_ROOT", "RECORDS", "WHEEL_WORDS")

visibility("//...")

TOOL = {"_tool": attr.label(default = ":tool", executable = True, cfg = "exec")}

def _listing_lines(file, expander):
    return ["%s\t%s" % (runfile_name(each), each.path) for each in expander.expand(file)]

def _wheel_lines(file, expander):
    return ["%s\t%s" % (runfile_name(each), each.path) for each in expander.expand(file) if _is_listed(each)]

def _scan(ctx, name, listed, lines, read, **fields):
    output = ctx.actions.declare_file("%s.%s" % (ctx.label.name, name))
    listing = ctx.actions.args().set_param_file_format("multiline").use_param_file("%s", use_always = True)
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = ["scan", output.path, listing.add_all(listed, map_each = lines)],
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
    read = [file for file in files if file.is_directory or is_shared_library(file.basename) or RECORDS in file.path or _is_metadata(file)]
    return _scan(ctx, "gpu_sdk_%d" % number, files, _listing_lines, read, files = depset(files), sdk = sdk, label = title(ctx.label))

def _is_library(file):
    return file.basename.startswith("lib") and is_shared_library(file.basename)

def _in_site(file):
    return file.path.rpartition("-packages/")[2] if "-packages/" in file.path else ""

def _is_listed(file):
    """A wheel's data is listed for the exports. Its code says nothing, nor do a framework's headers."""
    if _is_library(file):
        return LINKED_NAMES not in file.path
    if file.extension in ("py", "pyc", "pyi") or not _in_site(file) or is_shared_library(file.basename):
        return False
    return file.extension not in ("cuh", "h", "hpp") or is_in_vendor_folder(_in_site(file))

def _is_metadata(file):
    return file.path.endswith(".dist-info/METADATA")

def _tops(files):
    """Returns the files' folders in site-packages. Nobody knows yet which a tree artifact has."""
    return tuple({"?" if file.is_directory else _in_site(file).partition("/")[0]: None for file in files if file.is_directory or _in_site(file)})

def scan_by_name(ctx, candidates):
    """Scans the libraries among files that are in no SDK, with the data of their wheels.

    Args:
      ctx: The context of the rule, or of an aspect on the target, that has the files.
      candidates: The files.

    Returns:
      A list with one scan, or with none if the files can't matter to a plan. It says whether the
      files are for the merged root, and which folders in site-packages have libraries and kernels.
    """
    files = [file for file in candidates if file.is_directory or _is_listed(file)]
    libraries = [file for file in files if file.is_directory or _is_library(file)]
    metadata = [file for file in files if _is_metadata(file)]
    kernels = [file for file in files if "gfx" in (file.path if file.is_directory else _in_site(file))]
    vendors = [_in_site(file) for file in files if is_in_vendor_folder(_in_site(file))]
    if not (libraries or kernels or vendors or [word for word in WHEEL_WORDS for file in metadata if word in _in_site(file)]):
        return []
    trees = [file for file in libraries if file.is_directory]
    return [_scan(
        ctx,
        "gpu_scan",
        files,
        _wheel_lines,
        libraries + metadata,
        files = depset(files),
        sdk = None,
        has_trees = bool(trees),
        is_for_root = any([name.startswith(MERGED_ROOT.parent + "/") for name in vendors] + [MERGED_ROOT.parent in tree.path for tree in trees]),
        kernel_tops = _tops(kernels),
        library_tops = _tops(libraries),
    )]
