"""Names files, and chooses those that planning has to read."""

load("//third_party:text.bzl", "is_shared_library")

visibility("//...")

SdkInfo = provider(
    doc = "An SDK's files, sorted once however many programs use it.",
    fields = {
        "files": "depset of what goes into runfiles.",
        "libraries": "depset of those that planning reads.",
    },
)

ProgramInfo = provider(
    doc = "Marks a launched program.",
    fields = {"sdks": "dict from the title of each of its `sdks` to a depset of files."},
)

def runfile_name(file):
    """Returns a file's path in a runfiles directory."""
    path = file.short_path
    return path[len("../"):] if path.startswith("../") else "_main/" + path

def title(label):
    """Returns a label as its user would write it, without Bazel's canonical prefix."""
    repository = label.repo_name.replace("~", "+").strip("+").split("+")[-1]
    return "%s//%s:%s" % ("@" + repository if repository else "", label.package, label.name)

def _is_read(file):
    return file.is_directory or is_shared_library(file.basename) or file.dirname.endswith("/share/gpu_runfiles")

def _sdk_aspect(target, _ctx):
    # Stubs are for linking. One that is loaded takes the driver's place and fails every call.
    files = [
        file
        for file in target[DefaultInfo].files.to_list()
        if "/stubs/" not in file.short_path.removeprefix(target.label.package)
    ]
    return [SdkInfo(
        files = depset(files),
        libraries = depset([file for file in files if _is_read(file)]),
    )]

sdk_aspect = aspect(implementation = _sdk_aspect, provides = [SdkInfo])
