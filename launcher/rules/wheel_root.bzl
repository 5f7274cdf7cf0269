"""Joins wheels that were made to be installed in one place, and that Bazel keeps apart.

There are two kinds of join. The `root` is what CUDA_HOME has to name. The `overlay` puts kernels
beside their library, which looks for them from its own real path.
"""

load(":files.bzl", "runfile_name")
load(":names.bzl", "is_shared_library")
load(":vendors.bzl", "MERGED_ROOT")

visibility("//...")

FOLDER = "_wheel_root_"
_PARENT = "/site-packages/%s/" % MERGED_ROOT.parent

def _places_of(name):
    """The loader serves libraries where they are. Linkers look for them in lib64, with no version."""
    folder, _, file = name.partition("/")
    if folder != "lib":
        return [name] if name and not name.endswith((".py", ".pyc")) else []
    if "/" in file or not (file.endswith(".a") or is_shared_library(file)):
        return []
    return ["lib64/" + file] + (["lib64/" + file.partition(".so.")[0] + ".so"] if ".so." in file else [])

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
        if not shared or part == shared or part in MERGED_ROOT.apart:
            for place in _places_of(name):
                found.setdefault(place, runfile)
    return found

def _members(scans):
    wheels = [scan for scan in scans if not scan.sdk]
    split = [
        top
        for scan in wheels
        for top in scan.kernel_tops
        if [other for other in wheels if other != scan and top in other.library_tops]
    ]
    return {
        "overlay": [scan for scan in wheels if [top for top in split if top in scan.library_tops + scan.kernel_tops]],
        "root": [scan for scan in wheels if scan.is_for_root],
    }

def join_wheels(ctx, scans, inherited):
    """Joins a target's wheels. A dependency's join of the same ones is used again.

    Args:
      ctx: The context of a rule, or of an aspect.
      scans: The target's own scans.
      inherited: The joins of its dependencies.

    Returns:
      For each kind that is needed, the `kind`, `folder`, `scans`, `links` and `runfiles` of the join.
      Those have only `root_symlinks`, so that no search of a program's files takes it for another wheel.
    """
    joins = []
    for kind, members in _members(scans).items():
        key = " ".join([kind] + sorted([scan.output.path for scan in members]))
        same = [join for join in inherited if join.key == key]
        if members:
            joins.append(same[0] if same else _join(ctx, kind, members, key))
    return joins

def _join(ctx, kind, scans, key):
    # Joins that may meet in one program's runfiles need different names, unless they share their
    # actions too, as those of one package do.
    identity = [kind, ctx.label.repo_name, ctx.label.package] + [scan.output.short_path for scan in scans]
    folder = "%s%x" % (FOLDER, hash(" ".join(identity)) & 0xffffffff)
    files = depset(transitive = [scan.files for scan in scans])
    if kind == "root" and not [scan for scan in scans if scan.has_trees]:
        by_name = {runfile_name(file): file for file in files.to_list()}
        names = {folder + "/" + place: by_name[name] for place, name in places(by_name).items()}
        links = {name: _link(ctx.actions, name, file) for name, file in names.items()}
    else:
        # Copies, since a link would not move a library's real path, and a tree artifact can hold none.
        links = {folder: ctx.actions.declare_directory(folder)}
        ctx.actions.run(
            executable = ctx.executable._tool,
            arguments = ["join", kind, links[folder].path] + [scan.output.path for scan in scans],
            inputs = depset([scan.output for scan in scans], transitive = [files]),
            outputs = links.values(),
            mnemonic = "GpuJoin",
            progress_message = "Joining wheels in %{output}",
            use_default_shell_env = True,
        )
    return struct(key = key, kind = kind, folder = folder, links = links, scans = scans, runfiles = ctx.runfiles(root_symlinks = links))

def _link(actions, name, file):
    """A manifest gives each file's own path, so the root has to exist outside the runfiles too."""
    link = actions.declare_file(name)
    actions.symlink(output = link, target_file = file)
    return link
