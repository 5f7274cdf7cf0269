"""Packs a launched program as image layers, so that one changed pin changes one of them."""

load("//launcher/rules:names.bzl", "is_gpu_library", "is_link_stub")
load(":contents.bzl", "ATTRIBUTES", "contents", "is_named_for_gpus", "pack")

visibility("//...")

# An image has at most 127, and its base needs some.
_MOST_LAYERS = 64
_OTHERS, _PROGRAM = "others", "program"

def _plain(text):
    return "".join([each if each.isalnum() or each in ".-" else "_" for each in text.elems()]).strip("_.")[-100:]

def _parts(found):
    """Returns the runfiles of each archive, wheel and tree, by its kind and a name."""
    packages = {}
    for package, files in sorted(found.packages.to_list(), key = lambda each: each[0]):
        for file in files.to_list():
            packages.setdefault(file, package)
    parts = {}
    for name, file in found.runfiles:
        kind, owner = found.owners[name][:2]
        if kind == "other names" and file.is_directory:
            kind, owner = "joined", name

        # Those that are left are further names for wheels' files, and become the program's links.
        if kind != "other names":
            parts.setdefault((kind, owner, packages.get(file, "")), []).append((name, file))
    return parts

def _has_gpu_library(kind, owner, runfiles):
    for name, file in runfiles:
        if kind == "wheel":
            is_gpu = is_named_for_gpus(name.removeprefix(owner))
        else:
            is_gpu = file.is_directory or is_gpu_library(file.basename) or file.basename.startswith("libcuda.so")
        if is_gpu and not is_link_stub(name):
            return True
    return False

def _title(kind, owner, package, runfiles):
    if kind == "wheel":
        folders = [name.removeprefix(owner + "/").partition("/")[0] for name, _ in runfiles if ".dist-info/" in name]
        return min(folders).partition("-")[0] if folders else owner.partition("/")[0]
    if kind == "locked":
        return owner.replace("~", "+").rpartition("+")[2].partition(".")[0] + "." + package
    return "joined_wheels" if kind == "joined" else owner

def sort_into_layers(parts):
    """Chooses each part's layer.

    Args:
      parts: The runfiles of each part, by its kind, its owner and its package's name.

    Returns:
      The runfiles of each SDK layer, in order, by a name for its file.
    """
    layers, others = {}, []
    for key, runfiles in sorted(parts.items(), key = lambda each: each[0]):
        if len(layers) < _MOST_LAYERS - 2 and _has_gpu_library(key[0], key[1], runfiles):
            name = _plain(_title(runfiles = runfiles, *key))
            is_taken = name in layers or name in ("", _OTHERS, _PROGRAM)
            layers["%s~%d" % (name, len(layers)) if is_taken else name] = runfiles
        else:
            others.extend(runfiles)
    return layers | ({_OTHERS: others} if others else {})

def _layers(ctx):
    found = contents(ctx)
    layers = sort_into_layers(_parts(found))
    tars = {name: ctx.actions.declare_file("%s/%s.tar" % (ctx.label.name, name)) for name in layers.keys() + [_PROGRAM]}
    lists = {name: ctx.actions.declare_file("%s.members/%s.json" % (ctx.label.name, name)) for name in layers}
    division = ctx.actions.declare_file(ctx.label.name + ".division.json")
    ctx.actions.write(division, json.encode({lists[name].path: [each for each, _ in runfiles] for name, runfiles in layers.items()}))

    # This decides what is in every layer. Bazel reruns an SDK layer only if its own list then differs.
    pack(ctx, "program", tars[_PROGRAM], [struct(listing = division, files = depset([division])), found.sdk, found.app], lists.values())
    for name, runfiles in layers.items():
        pack(ctx, "layer", tars[name], [struct(listing = lists[name], files = depset([lists[name]] + [file for _, file in runfiles]))])
    return [DefaultInfo(files = depset(tars.values()))]

gpu_release_layers = rule(implementation = _layers, attrs = ATTRIBUTES)
