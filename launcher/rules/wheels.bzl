"""Gives NVIDIA's wheels, which Bazel keeps apart, the one root that CUDA_HOME has to name."""

load(":files.bzl", "runfile_name")

visibility("//...")

_NVIDIA = "/site-packages/nvidia/"

# From CUDA 13 on the toolkit's wheels share one folder, such as cu13, and only these have their own.
_APART_FROM_THE_TOOLKIT = ("cudnn", "cusparselt", "nccl", "nvshmem")

def _place_in_root(name):
    """The loader serves libraries where they are. Only linkers need any in the root."""
    if name.startswith("lib/libcudart.so"):
        return "lib64/libcudart.so"
    if name.startswith("lib/"):
        return "lib64/" + name.removeprefix("lib/") if name.endswith(".a") else ""
    return "" if name.endswith((".py", ".pyc")) else name

def cuda_root(ctx, files):
    """Links the tools, headers and data into the root.

    Args:
      ctx: The wrapper's rule context.
      files: A program's runfiles.

    Returns:
      The root, as `root_symlinks` for runfiles, so that the plan of a program which has
      this one as data doesn't take it for another wheel.
    """
    parts = [file.short_path.partition(_NVIDIA)[2].partition("/") + (file,) for file in files if _NVIDIA in file.short_path]

    # Headers and tools of two major versions must not mix, so the newer toolkit is taken alone.
    toolkit = max([""] + [part for part, _, _, _ in parts if part[:2] == "cu" and part[2:].isdigit()])
    links = {}
    for part, _, name, file in parts:
        place = _place_in_root(name)
        if place and (not toolkit or part == toolkit or part in _APART_FROM_THE_TOOLKIT):
            links.setdefault(place, file)

    # Programs that share runfiles need roots of different names, unless they share the actions too,
    # as those of one package with the same wheels do.
    identity = [ctx.label.repo_name, ctx.label.package] + [runfile_name(file) for file in links.values()]
    folder = "_cuda_wheels_%x" % (hash(" ".join(identity)) & 0xffffffff)
    return {folder + "/" + place: _link(ctx.actions, folder + "/" + place, file) for place, file in links.items()}

def _link(actions, name, file):
    """A manifest gives each file's own path, so the root has to exist outside the runfiles too."""
    link = actions.declare_file(name)
    actions.symlink(output = link, target_file = file)
    return link
