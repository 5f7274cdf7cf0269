"""Gives wheels that Bazel keeps apart the one root that CUDA_HOME has to name."""

load(":files.bzl", "runfile_name")
load(":vendors.bzl", "MERGED_ROOT")

visibility("//...")

FOLDER = "_wheel_root_"
_PARENT = "/site-packages/%s/" % MERGED_ROOT.parent

def _place(name):
    """The loader serves libraries where they are. Only linkers need any in the root."""
    if name.startswith("lib/" + MERGED_ROOT.linked_library):
        return "lib64/" + MERGED_ROOT.linked_library
    if name.startswith("lib/"):
        return "lib64/" + name.removeprefix("lib/") if name.endswith(".a") else ""
    return "" if name.endswith((".py", ".pyc")) else name

def places(runfiles):
    """Lays the root out. gpu_runfiles/_plan/wheel_root.py is tested on the same cases.

    Args:
      runfiles: The names of the wheels' files.

    Returns:
      The runfile for each path in the root.
    """
    parts = [name.partition(_PARENT)[2].partition("/") + (name,) for name in runfiles if _PARENT in name]

    # Headers and tools of two major versions must not mix, so the newer is taken alone.
    prefix = MERGED_ROOT.shared_prefix
    shared = max([""] + [part for part, _, _, _ in parts if part.startswith(prefix) and part[len(prefix):].isdigit()])
    found = {}
    for part, _, name, runfile in parts:
        if _place(name) and (not shared or part == shared or part in MERGED_ROOT.apart):
            found.setdefault(_place(name), runfile)
    return found

def wheel_root(ctx, files):
    """Links the tools, headers and data into the root.

    Args:
      ctx: The wrapper's rule context.
      files: The files of a program's wheels.

    Returns:
      The root, as `root_symlinks` for runfiles, so that the plan of a program which has
      this one as data doesn't take it for another wheel.
    """
    by_name = {runfile_name(file): file for file in files if _PARENT in file.path}
    links = places(by_name)

    # Programs that share runfiles need roots of different names, unless they share the actions too,
    # as those of one package with the same wheels do.
    folder = "%s%x" % (FOLDER, hash(" ".join([ctx.label.repo_name, ctx.label.package] + links.values())) & 0xffffffff)
    return {folder + "/" + place: _link(ctx.actions, folder + "/" + place, by_name[name]) for place, name in links.items()}

def _link(actions, name, file):
    """A manifest gives each file's own path, so the root has to exist outside the runfiles too."""
    link = actions.declare_file(name)
    actions.symlink(output = link, target_file = file)
    return link
