"""Packs a launched program as image layers, so that one changed pin changes one of them."""

load("//launcher/rules/private:names.bzl", "is_gpu_library", "is_link_stub", "is_named_for_gpus")
load(":contents.bzl", "ATTRIBUTES", "contents", "is_further_name", "pack")

visibility("//...")

# An image has at most 127, and its base needs some.
_MOST_LAYERS = 64
_OTHERS, _PROGRAM = "others", "program"

def _plain(text):
    return "".join([each if each.isalnum() or each in ".-" else "_" for each in text.elems()]).strip("_.")[-100:]

def _parts(found):
    """Returns the runfiles of each archive, wheel, other SDK and merge, with its PackageInfo."""
    parts = {}
    for name, file in found.runfiles:
        package = found.owners[name]

        # Other further names become links in the program's layer.
        if file.is_directory or not is_further_name(name, file, package):
            key = (package.kind, package.root, package.name if package.kind == "archive" else "")
            parts.setdefault(key, struct(package = package, runfiles = [])).runfiles.append((name, file))
    return [parts[key] for key in sorted(parts)]

def _has_gpu_library(part):
    for name, file in part.runfiles:
        if part.package.kind == "wheel":
            is_gpu = is_named_for_gpus(name.removeprefix(part.package.root))
        else:
            is_gpu = file.is_directory or is_gpu_library(file.basename) or file.basename.startswith("libcuda.so")
        if is_gpu and not is_link_stub(name):
            return True
    return False

def _title(package):
    return {
        "archive": package.sdk + "." + package.name,
        "merge": "merged_wheels",
        "wheel": package.name.replace("-", "_"),
    }.get(package.kind, "").strip(".") or package.label

def sort_into_layers(parts):
    """Chooses each part's layer.

    Args:
      parts: Each has a `package` and its `runfiles`.

    Returns:
      The runfiles of each SDK layer, in order, by a name for its file.
    """
    layers, others = {}, []
    for part in parts:
        if len(layers) < _MOST_LAYERS - 2 and _has_gpu_library(part):
            name = _plain(_title(part.package))
            is_taken = name in layers or name in ("", _OTHERS, _PROGRAM)
            layers["%s~%d" % (name, len(layers)) if is_taken else name] = part.runfiles
        else:
            others.extend(part.runfiles)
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
