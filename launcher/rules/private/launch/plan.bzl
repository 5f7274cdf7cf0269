"""The action that plans a target."""

load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private:tool.bzl", "IN_A_WORKER", "run_tool")
load("//launcher/rules/private/packages:namesakes.bzl", "namesakes")

visibility("//...")

def _describe(package):
    return {"scan": package.scan.path} | {key: getattr(package, key) for key in ("kind", "label", "name", "root", "version")}

def plan(ctx, named, reached, loader, stub, target):
    """Registers the action. It reads only scans, so that editing a program doesn't rerun it.

    Args:
      ctx: The wrapper's rule context.
      named: The packages of its `sdks`.
      reached: The PackagesInfo of all else.
      loader: The package of the loader, in a list.
      stub: The target's executable.
      target: What the launcher has to know besides.

    Returns:
      Its `request`, `inputs` and `outputs`. Those are pairs of a name and a File: the plan, the loader's
      table, the inventory for `doctor`, and for a Python target the folder that has its `sys.executable`.
    """
    own = reached.own.to_list()
    packages = {"loader": loader, "nested": reached.nested.to_list(), "own": own, "sdks": named}
    scanned = {role: [package for package in each if package.scan] for role, each in packages.items()}
    outputs = {name: ctx.actions.declare_file("%s.gpu_%s" % (ctx.label.name, name)) for name in ("plan", "table", "inventory")}
    if target["interpreter"]:
        # Its name is all that a job gets to see when it is rebuilt with another SDK meanwhile.
        outputs["interpreter"] = ctx.actions.declare_directory(ctx.label.name + ".python.until_sdk_changes")
        target = target | {"interpreter": target["interpreter"] | {"stub": runfile_name(outputs["interpreter"])}}
    request = ctx.actions.declare_file(ctx.label.name + ".gpu_request.json")
    ctx.actions.write(request, json.encode({
        "allow_host": ctx.attr.allow_host,
        "merges": {merge.kind: [merge.package.root] + [each.scan.path for each in merge.members] for merge in reached.merges},
        "namesakes": namesakes(reached, own),
        "outputs": {name: file.path for name, file in outputs.items()},
        "packages": {role: [_describe(package) for package in each] for role, each in scanned.items()},
        "stub": stub.path,
        "target": target | {
            "inventory": runfile_name(outputs["inventory"]),
            "label": title(ctx.label),
            "loader": runfile_name(ctx.file._loader),
            "site": runfile_name(ctx.file._site),
            "stub": runfile_name(stub),
            "table": runfile_name(outputs["table"]),
        },
    }))
    planned = struct(request = request, inputs = depset([request, stub] + [package.scan for each in scanned.values() for package in each]), outputs = tuple(outputs.items()))
    _run(ctx, ["plan", request], planned.inputs, outputs)
    return planned

def plan_without(ctx, planned, excluded, folder):
    """Plans a program again, for a release that leaves some runfiles out.

    Args:
      ctx: The release's rule context.
      planned: What `plan` returned.
      excluded: The File that lists those runfiles.
      folder: Where to declare the outputs.

    Returns:
      The File that takes the place of each of the first plan's.
    """
    outputs = {name: (ctx.actions.declare_directory if file.is_directory else ctx.actions.declare_file)(folder + "/" + name) for name, file in planned.outputs}
    _run(ctx, ["replan", planned.request, excluded, outputs["plan"].dirname], depset([excluded], transitive = [planned.inputs]), outputs)
    return {file: outputs[name] for name, file in planned.outputs}

def _run(ctx, arguments, inputs, outputs):
    run_tool(
        ctx,
        arguments,
        inputs = inputs,
        outputs = outputs.values(),
        execution_requirements = IN_A_WORKER,
        mnemonic = "GpuPlan",
        progress_message = "Planning the GPU libraries of %{label}",
    )
