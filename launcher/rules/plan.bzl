"""The action that plans a target."""

load(":files.bzl", "runfile_name", "title")

visibility("//...")

def _describe(scan):
    return {"output": scan.output.path} | ({"label": scan.label, "root": scan.sdk.root} if scan.sdk else {})

def plan(ctx, scans, joins, target):
    """Registers the action. It reads only scans, so that editing a program doesn't rerun it.

    Args:
      ctx: The wrapper's rule context.
      scans: Lists of scans, by role: `sdks`, `own`, `borrowed` and `loader`.
      joins: Those of its wheels.
      target: What the launcher has to know besides.

    Returns:
      The plan, the loader's table, and the inventory for `doctor`.
    """
    outputs = {name: ctx.actions.declare_file("%s.gpu_%s" % (ctx.label.name, name)) for name in ("plan", "table", "inventory")}
    request = ctx.actions.declare_file(ctx.label.name + ".gpu_request.json")
    ctx.actions.write(request, json.encode({
        "allow_host": ctx.attr.allow_host,
        "joins": {join.kind: [join.folder] + [scan.output.path for scan in join.scans] for join in joins},
        "outputs": {name: file.path for name, file in outputs.items()},
        "scans": {role: [_describe(scan) for scan in each] for role, each in scans.items()},
        "target": target | {
            "inventory": runfile_name(outputs["inventory"]),
            "label": title(ctx.label),
            "loader": runfile_name(ctx.file._loader),
            "table": runfile_name(outputs["table"]),
        },
    }))
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = ["plan", ctx.actions.args().add(request).set_param_file_format("multiline").use_param_file("@%s", use_always = True)],
        inputs = [request] + [scan.output for each in scans.values() for scan in each],
        outputs = outputs.values(),
        execution_requirements = {"requires-worker-protocol": "json", "supports-workers": "1"},
        mnemonic = "GpuPlan",
        progress_message = "Planning the GPU libraries of %{label}",
        use_default_shell_env = True,
    )
    return outputs.values()
