"""The action that plans a target."""

load("//third_party:text.bzl", "is_shared_library")
load(":files.bzl", "SdkInfo", "runfile_name")

visibility("private")

def _listing_lines(file, expander):
    return ["%s\t%s" % (runfile_name(each), each.path) for each in expander.expand(file)]

def plan(ctx, program, program_runfiles, env):
    """Registers the action. It reads only libraries, so that editing a program doesn't rerun it.

    Args:
      ctx: The wrapper's rule context.
      program: The executable to launch.
      program_runfiles: Its runfiles, among which wheels may have GPU libraries.
      env: The target's own variables.

    Returns:
      The plan and the loader's table.
    """
    plan_file = ctx.actions.declare_file(ctx.label.name + ".gpu_plan.json")
    table = ctx.actions.declare_file(ctx.label.name + ".gpu_table")
    request = ctx.actions.declare_file(ctx.label.name + ".gpu_request.json")
    ctx.actions.write(request, json.encode({
        "allow_host": ctx.attr.allow_host,
        "loader_path": ctx.file._loader.path,
        "plan_path": plan_file.path,
        "table_path": table.path,
        "target": {
            "env": env,
            "label": _title(ctx.label),
            "loader": runfile_name(ctx.file._loader),
            "program": runfile_name(program),
            "table": runfile_name(table),
        },
    }))

    dependencies = [
        file
        for file in program_runfiles.files.to_list()
        if file.basename.startswith("lib") and is_shared_library(file.basename)
    ]
    listing = ctx.actions.args().set_param_file_format("multiline")
    listing.use_param_file("%s", use_always = True)
    listing.add("dependencies").add_all(dependencies, map_each = _listing_lines)
    for sdk in ctx.attr.sdks:
        listing.add(_title(sdk.label)).add_all(sdk[SdkInfo].files, map_each = _listing_lines)

    ctx.actions.run(
        executable = ctx.executable._planner,
        arguments = [request.path, listing],
        inputs = depset(
            [request, ctx.file._loader] + dependencies,
            transitive = [sdk[SdkInfo].libraries for sdk in ctx.attr.sdks],
        ),
        outputs = [plan_file, table],
        mnemonic = "GpuPlan",
        progress_message = "Planning the GPU libraries of %{label}",
        use_default_shell_env = True,
    )
    return plan_file, table

def _title(label):
    """Returns a label as its user would write it, without Bazel's canonical prefix."""
    repository = label.repo_name.replace("~", "+").strip("+").split("+")[-1]
    return "%s//%s:%s" % ("@" + repository if repository else "", label.package, label.name)
