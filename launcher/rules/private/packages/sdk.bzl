"""Finds the root of an SDK that is given as files."""

load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private:names.bzl", "root_above")
load("//launcher/rules/private:vendors.bzl", "RECORDS")
load(":providers.bzl", "GpuSdkInfo")

visibility("//...")

def _root(files):
    common = None
    for file in files:
        name = runfile_name(file)
        if RECORDS in name:
            return name.partition(RECORDS)[0]
        folder = name + "/" if file.is_directory else name[:name.rfind("/") + 1]
        common = common or folder
        for _ in range(common.count("/")):
            if folder.startswith(common):
                break
            common = common[:common.rfind("/", 0, -1) + 1]
    return root_above(common[:-1])

def sdks_among(files):
    """Sorts files into SDKs.

    Args:
      files: A list of them.

    Returns:
      A GpuSdkInfo for each repository.
    """
    by_repository = {}
    for file in files:
        by_repository.setdefault(file.owner.repo_name, []).append(file)
    return [GpuSdkInfo(root = _root(own), files = depset(own)) for own in by_repository.values()]

def sdk_of_srcs(ctx):
    """Implements a rule whose `srcs` are one SDK.

    Args:
      ctx: Its context.

    Returns:
      Its providers.
    """
    sdks = sdks_among(ctx.files.srcs)
    if not sdks:
        fail("%s: srcs has no files. Give it the SDK's, as in glob([\"rocm/**\"])." % title(ctx.label))
    if len(sdks) > 1:
        message = "%s: an SDK is one folder, and srcs has files in %s. Declare a gpu_sdk for each."
        fail(message % (title(ctx.label), " and ".join([sdk.root for sdk in sdks])))
    return [DefaultInfo(files = sdks[0].files, runfiles = ctx.runfiles(transitive_files = sdks[0].files)), sdks[0]]
