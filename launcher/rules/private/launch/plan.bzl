"""The action that plans a target."""

load("//launcher/rules/private:files.bzl", "runfile_name", "title")
load("//launcher/rules/private:rules_python.bzl", "has_site_packages")
load("//launcher/rules/private:tool.bzl", "IN_A_WORKER", "run_tool")
load("//launcher/rules/private:unofficial.bzl", "is_for_a_tool")
load("//launcher/rules/private/packages:duplicate_wheels.bzl", "duplicate_wheels")

visibility("//...")

def _package_line(package):
    if not package.scan:
        return None
    fields = {key: getattr(package, key) for key in ("kind", "label", "name", "root", "version")}
    return json.encode(fields | {"scan": package.scan.path})

def _wheel_line(package):
    if package.kind != "wheel" or not package.name:
        return None
    return json.encode([package.name, package.version, package.is_gpu, dict(package.top_folders)])

def _merge_line(merge):
    return json.encode([merge.kind, merge.package.root] + [each.scan.path for each in merge.members])

def _leased(program, plan_runfile):
    return {
        "archs": program.needs.archs,
        "gpus": program.needs.gpus,
        "hardware": plan_runfile.removesuffix(".gpu_plan") + ".gpu_hardware",
        "label": title(program.label),
        "megabytes": program.needs.megabytes,
    }

def _write_request(ctx, request, fields, packages, merges):
    """Each line is JSON, or a heading. Bazel writes the lists only if the action has to run."""
    lines = ctx.actions.args().set_param_file_format("multiline").add(json.encode(fields))
    lines.add("merges").add_all(merges, map_each = _merge_line)
    lines.add("wheels").add_all(packages["own"], map_each = _wheel_line)
    for role, each in packages.items():
        lines.add(role).add_all(each, map_each = _package_line)
    ctx.actions.write(request, lines)

def plan(ctx, program, named, reached, loader, python, stub, interpreter_stub):
    """Registers the action. It reads only scans, so that editing a program doesn't rerun it.

    Args:
      ctx: The context of a rule that has `launch_attributes`.
      program: As for `launch`.
      named: The packages of its `sdks`.
      reached: The PackagesInfo of all else.
      loader: The package of the loader, in a list.
      python: The runfile of the launcher's interpreter, or the path of a host's.
      stub: As for `launch`.
      interpreter_stub: The same.

    Returns:
      Its `request`, `inputs` and `outputs`. Those are pairs of a name and a File: the plan, the loader's
      table, the inventory for `doctor`, the stubs, a folder that holds the digest of the SDKs' content,
      and for a Python target the folder of `sys.executable`.
    """
    name = program.label.name
    own = reached.own.to_list()
    packages = {"loader": loader, "nested": reached.nested.to_list(), "own": own, "sdks": named}
    outputs = {kind: ctx.actions.declare_file("%s.gpu_%s" % (name, kind)) for kind in ("plan", "table", "inventory")}
    outputs["stub"] = stub
    outputs["content"] = ctx.actions.declare_directory(name + ".gpu_content")
    if interpreter_stub:
        outputs["interpreter"] = interpreter_stub

        # A job that is rebuilt with another SDK sees only this name, in the error of its next child.
        outputs["children"] = ctx.actions.declare_directory(name + ".python.until_sdk_changes")
    runfiles = {kind: runfile_name(file) for kind, file in outputs.items()}
    request = ctx.actions.declare_file(name + ".gpu_request")
    fields = {
        "allow_host": ctx.attr.allow_host,
        "has_site_packages": has_site_packages(ctx),
        "duplicate_wheels": duplicate_wheels(reached, own),
        "outputs": {kind: file.path for kind, file in outputs.items()},
        "stubs": {
            "blank": ctx.file._stub.path,
            "launcher": runfile_name(ctx.file._launcher),
            "python": python,
            "runfiles": runfiles,
        },
        "target": {
            "env": program.env,
            "inventory": runfiles["inventory"],
            "is_python": program.is_python,
            "is_tool": is_for_a_tool(ctx),
            "label": title(program.label),
            "leased": program.needs and _leased(program, runfiles["plan"]),
            "loader": runfile_name(ctx.file._loader),
            "program": program.runfile,
            "site": runfile_name(ctx.file._site),
            "stub": runfiles["stub"],
            "table": runfiles["table"],
        },
    }
    _write_request(ctx, request, fields, packages, reached.merges)
    scans = [package.scan for each in packages.values() for package in each if package.scan]
    inputs = depset([request, ctx.file._stub] + scans)
    planned = struct(request = request, inputs = inputs, outputs = tuple(outputs.items()))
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
    outputs = {}
    for name, file in planned.outputs:
        declare = ctx.actions.declare_directory if file.is_directory else ctx.actions.declare_file
        outputs[name] = declare(folder + "/" + name)
    arguments = ["replan", planned.request, excluded, outputs["plan"].dirname]
    _run(ctx, arguments, depset([excluded], transitive = [planned.inputs]), outputs)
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
