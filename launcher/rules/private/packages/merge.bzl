"""Merges wheels that were made to be installed in one place, and that Bazel keeps apart.

There are two kinds of merge. The `root` is the SDK's root that CUDA_HOME has to name.
The `overlay` puts kernels beside their library, which looks for them from its own real path.
"""

load("//launcher/rules/private:files.bzl", "runfile_name")
load("//launcher/rules/private:names.bzl", "is_shared_library")
load("//launcher/rules/private:tool.bzl", "run_tool")
load("//launcher/rules/private:vendors.bzl", "MERGED_ROOT")
load(":package.bzl", "new_package")

visibility("//...")

_PARENT = "/site-packages/%s/" % MERGED_ROOT.parent

def _places_of(name):
    """The loader serves libraries where they are. Linkers look for them in lib or lib64, with no version."""
    folder, _, file = name.partition("/")
    if folder != "lib":
        return [name] if name and not name.endswith((".py", ".pyc")) else []
    if "/" in file or not (file.endswith(".a") or is_shared_library(file)):
        return []
    files = [file] + ([file.partition(".so.")[0] + ".so"] if ".so." in file else [])
    return [lib + each for each in files for lib in ("lib/", "lib64/")]

def places(runfiles):
    """Lays the root out. gpu_runfiles/_plan/merge.py is tested on the same cases.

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

def _split_folders(packages):
    """Returns the top folders in which one wheel has kernels, and another has libraries."""
    found = []
    for wheel in [each for each in packages if each.layout.kernel_folders]:
        others = [each for each in packages if each.scan != wheel.scan]
        of_others = [folder for other in others for folder in other.layout.library_folders]
        found += [folder for folder in wheel.layout.kernel_folders if folder in of_others]
    return found

def _has_any(layout, folders):
    return any([folder in layout.library_folders + layout.kernel_folders for folder in folders])

def _members(packages):
    split = _split_folders(packages)
    return {
        "overlay": [each for each in packages if _has_any(each.layout, split)],
        "root": [each for each in packages if each.layout.is_for_root],
    }

def merge_wheels(ctx, packages, inherited):
    """Merges a target's wheels. A dependency's merge of the same ones is used again.

    Args:
      ctx: The context of a rule, or of an aspect.
      packages: The depset of the target's own.
      inherited: The merges of its dependencies.

    Returns:
      For each merge that is needed, its `kind`, `members`, `package` and `links`. Those are
      its files, by their paths in it.
    """
    merges = []
    for kind, members in _members([each for each in packages.to_list() if each.scan]).items():
        key = " ".join([kind] + sorted([each.scan.path for each in members]))
        same = [merge for merge in inherited if merge.key == key]
        if members:
            merges.append(same[0] if same else _merge(ctx, kind, members, key))
    return merges

def _how_actions_run(ctx):
    """Bazel puts these into a target's actions, and only equal actions may write one file."""
    attributes = ctx.attr if hasattr(ctx.attr, "tags") else ctx.rule.attr

    # Tags that are plain words, such as `gpu` and `manual`, stay out of actions.
    tags = sorted([tag for tag in attributes.tags if tag == "local" or not tag.isalnum()])
    execution = [repr(getattr(attributes, name, None)) for name in ("exec_compatible_with", "exec_properties")]
    return tags + execution + [ctx.executable._tool.path]

def _merge(ctx, kind, members, key):
    # Merges that may meet in one program's runfiles need different names, unless they share their
    # actions too, as those of one Bazel package do.
    identity = [kind, ctx.label.repo_name, ctx.label.package] + [each.scan.short_path for each in members]
    is_linked = kind == "root" and all([each.kind == "wheel" for each in members])
    identity += [] if is_linked else _how_actions_run(ctx)
    folder = "_merged_wheels_%x" % (hash(" ".join(identity)) & 0xffffffff)
    if is_linked:
        links = {place: _link(ctx.actions, folder + "/" + place, file) for place, file in merged_root(members).items()}
    else:
        # Copies, since a link would not move a library's real path, and a tree artifact can hold none.
        links = {"": ctx.actions.declare_directory(folder)}
        scans = [each.scan for each in members]
        run_tool(
            ctx,
            ["merge", kind, links[""]] + scans,
            inputs = depset(scans, transitive = [each.scanned for each in members]),
            outputs = links.values(),
            mnemonic = "GpuMerge",
            progress_message = "Merging wheels in %{output}",
        )
    package = new_package(
        ctx,
        "merge",
        "/".join([part for part in (ctx.label.repo_name or "_main", ctx.label.package, folder) if part]),
        files = depset(links.values()),
        is_gpu = True,
        merged_from = tuple([each.root for each in members if kind == "root"]),
    )
    return struct(key = key, kind = kind, links = links, members = members, package = package)

def merged_root(wheels):
    """Returns the wheels' file for each path in their root."""
    by_name = {runfile_name(file): file for each in wheels for file in each.scanned.to_list()}
    return {place: by_name[name] for place, name in places(by_name).items()}

def _link(actions, name, file):
    """A manifest gives each file's own path, so the root has to exist outside the runfiles too."""
    link = actions.declare_file(name)
    actions.symlink(output = link, target_file = file)
    return link
