"""Packs a launched program as image layers, so that a push is as small as the change.

Bazel has to know the layers before any file has a size. So this declares as many as could be
needed, and actions fill them by size. The commands are in gpu_runfiles/_release/layers.py.
"""

load("//launcher/rules/private:files.bzl", "repository_of")
load(":contents.bzl", "ATTRIBUTES", "contents")
load(":pack.bzl", "ENDINGS", "listing", "pack")
load(":parts.bzl", "has_gpu_library", "packages_of", "parts_of")

visibility("//...")

# An image has at most 127, and its base needs some.
_MOST_LAYERS = 64
_MOST_NAMED = 40
_MOST_FOR_DATA = 12

_CODE = ("py", "pyc", "pyi")
_LAUNCHER = (Label("//launcher").repo_name, "launcher")

def count_layers(parts, data_files):
    """Shares out the layers that an image can have.

    Args:
      parts: What `parts_of` has returned.
      data_files: How many there are.

    Returns:
      The titles of the parts that are layers `named` after them, and the numbers of layers for the
      other `packages` and for `data`.
    """
    interpreters = [title for title, part in parts.items() if part.package.kind == "interpreter"]
    archives = [title for title, part in parts.items() if part.package.kind == "archive" and has_gpu_library(part)]
    named = (interpreters + archives)[:_MOST_NAMED]
    data = min(data_files, _MOST_FOR_DATA)
    left = _MOST_LAYERS - len(named) - data - 1
    return struct(data = data, named = named, packages = min(len(parts) - len(named), left))

def _declare(ctx, folder, name):
    return ctx.actions.declare_file("%s.%s/%s" % (ctx.label.name, folder, name))

def _declare_layer(ctx, name):
    return ctx.actions.declare_file("%s/%s%s" % (ctx.label.name, name, ENDINGS[ctx.attr.compression]))

def _numbered(kind, count):
    return ["%s_%d%d" % (kind, number // 10, number % 10) for number in range(1, count + 1)]

def _is_data(found, name, file):
    """Says whether a runfile of no part is the user's, and is neither Python code nor a link."""
    source = (file.owner.repo_name, file.owner.package.partition("/")[0])
    is_launchers = file in found.planned or file.owner == found.python_target or source == _LAUNCHER
    is_repeated = name in found.runfiles.owners or ".venv/" in name or file in found.runfiles.links
    return not (is_launchers or is_repeated or file.is_directory or file.extension in _CODE or name == "_repo_mapping")

def _divide(ctx, found, parts, data):
    """Decides what is where. It returns the lists of the `program`, of the `data` and of the `parts`."""
    lists = {title: _declare(ctx, "members", "parts/%s.json" % title) for title in parts}
    of_program, of_data = _declare(ctx, "members", "program.json"), _declare(ctx, "members", "data.json")
    described = []
    for title, part in parts.items():
        names = [name for name, _ in part.runfiles]

        # A merge is named after the Bazel package that made it.
        prefix = part.package.root if part.package.kind == "merge" else repository_of(names[0])
        described.append(((lists[title].path, title, part.package.root, prefix), names))
    request = listing(ctx, "division", {
        "data": data.keys(),
        "data_list": of_data.path,
        "aliases": found.runfiles.aliases,
        "parts": described,
    })
    pack(ctx, "divide", [of_program, request, found.sdk, found.app], [of_program, of_data] + lists.values())
    return struct(data = of_data, parts = lists, program = of_program)

def _pack_part(ctx, title, part, listed, is_layer):
    tar = _declare_layer(ctx, title) if is_layer else _declare(ctx, "parts", title + ENDINGS[ctx.attr.compression])
    report = _declare(ctx, "reports", "parts/%s.json" % title)
    pack(ctx, "part", [tar, listed, report], [tar, report], [depset([file for _, file in part.runfiles])])

    # What the workspace builds changes with its code, and differs between programs with the same pins.
    return struct(is_pinned = repository_of(part.package.root) != "_main", report = report, tar = tar)

def _package_layers(ctx, packed, count):
    """Fills layers with the parts that have none of their own."""
    if not count:
        return []
    lists = {name: _declare(ctx, "members", name + ".json") for name in _numbered("packages", count)}
    pinned = [(each.tar.path, each.report.path) for each in packed if each.is_pinned]
    own = [(each.tar.path, each.report.path) for each in packed if not each.is_pinned]
    request = listing(ctx, "kinds", [pinned, own], [each.report for each in packed])
    pack(ctx, "group_parts", [request] + lists.values(), lists.values())

    tars = [each.tar for each in packed]
    candidates = listing(ctx, "tars", [tar.path for tar in tars], tars)
    layers = []
    for name, listed in lists.items():
        layer, unused = _declare_layer(ctx, name), _declare(ctx, "unused", name)
        pack(ctx, "join", [layer, listed, candidates, unused], [layer, unused], unused_inputs_list = unused)
        layers.append(layer)
    return layers

def _data_layers(ctx, files, listed, count):
    """Returns the `layers`, their `reports`, and the list of the data that is `staying` with the program."""
    lists = {name: _declare(ctx, "members", name + ".json") for name in _numbered("data", count)}
    staying = _declare(ctx, "members", "staying.json")
    pack(ctx, "group_data", [staying, listed] + lists.values(), [staying] + lists.values(), [depset(files)])

    candidates = listing(ctx, "data", [file.path for file in files], files)
    layers, reports = [], []
    for name, members in lists.items():
        layer, unused = _declare_layer(ctx, name), _declare(ctx, "unused", name)
        report = _declare(ctx, "reports", name + ".json")
        arguments = [layer, members, candidates, unused, report]
        pack(ctx, "data", arguments, [layer, unused, report], unused_inputs_list = unused)
        layers.append(layer)
        reports.append(report)
    return struct(layers = layers, reports = reports, staying = staying)

def _layers(ctx):
    found = contents(ctx)
    parts = parts_of(packages_of(found.runfiles, found.named))
    in_parts = {name: None for part in parts.values() for name, _ in part.runfiles}
    rest = [(name, file) for name, file in found.named if name not in in_parts]
    data = {name: file for name, file in rest if _is_data(found, name, file)}
    counts = count_layers(parts, len(data))
    lists = _divide(ctx, found, parts, data)

    packed = {
        title: _pack_part(ctx, title, part, lists.parts[title], title in counts.named)
        for title, part in parts.items()
    }
    layers = [packed[title].tar for title in counts.named]
    unnamed = [each for title, each in packed.items() if title not in counts.named]
    layers += _package_layers(ctx, unnamed, counts.packages)
    of_data = _data_layers(ctx, data.values(), lists.data, counts.data)

    # Every edit reruns this action, and a sandbox takes seconds to stage the wheels' files.
    linked = {name: None for name in found.runfiles.aliases["originals"] if found.runfiles.owners[name].kind == "wheel"}
    files = [file for name, file in rest if name not in linked and file not in found.runfiles.links]
    program = _declare_layer(ctx, "program")
    reports = [each.report for each in packed.values()] + of_data.reports
    inputs = depset(files + found.executables + found.bytecode.own)
    pack(ctx, "program", [program, lists.program, of_data.staying] + reports, [program], [inputs])
    return [DefaultInfo(files = depset(layers + of_data.layers + [program]))]

gpu_release_layers = rule(implementation = _layers, attrs = ATTRIBUTES)
