"""Names files and targets."""

visibility("//...")

# In Bazel's _solib folder, a link to a library of an SDK is named by this and that library's runfile.
LINKED_NAMES = "/_gpu_sdk_/"

def runfile_name(file):
    """Returns a file's path in a runfiles directory."""
    path = file.short_path
    return path[len("../"):] if path.startswith("../") else "_main/" + path

def title(label):
    """Returns a label as its user would write it, without Bazel's canonical prefix."""
    repository = label.repo_name.replace("~", "+").strip("+").split("+")[-1]
    return "%s//%s:%s" % ("@" + repository if repository else "", label.package, label.name)
