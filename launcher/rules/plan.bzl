"""The action that plans a target."""

load("//third_party:text.bzl", "is_shared_library")
load(":files.bzl", "SdkInfo", "runfile_name", "title")

visibility("//...")

_CODE = ("cuh", "h", "hpp", "py", "pyc", "pyi")

def _listing_lines(file, expander):
    return ["%s\t%s" % (runfile_name(each), each.path) for each in expander.expand(file)]

def _dependency_line(file):
    """Wheels' data is listed by name, for the exports. Their code and headers say nothing."""
    is_data = "-packages/" in file.short_path and file.extension not in _CODE
    return "%s\t%s" % (runfile_name(file), file.path) if is_data or _is_library(file) else None

def _is_library(file):
    return file.basename.startswith("lib") and is_shared_library(file.basename)

def _root_line(name):
    return name + "\t"

def plan(ctx, program, program_files, wheel_root, env, is_python):
    """Registers the action. It reads only libraries, so that editing a program doesn't rerun it.

    Args:
      ctx: The wrapper's rule context.
      program: The executable to launch.
      program_files: Its runfiles, among which wheels may have GPU libraries.
      wheel_root: The runfile names in the root that its CUDA wheels share.
      env: The target's own variables.
      is_python: Whether the program's own Python toolchain runs the launcher.

    Returns:
      The plan, the loader's table, and the inventory for `doctor`.
    """
    plan_file = ctx.actions.declare_file(ctx.label.name + ".gpu_plan")
    table = ctx.actions.declare_file(ctx.label.name + ".gpu_table")
    inventory = ctx.actions.declare_file(ctx.label.name + ".gpu_inventory")
    request = ctx.actions.declare_file(ctx.label.name + ".gpu_request.json")
    ctx.actions.write(request, json.encode({
        "allow_host": ctx.attr.allow_host,
        "inventory_path": inventory.path,
        "loader_path": ctx.file._loader.path,
        "plan_path": plan_file.path,
        "table_path": table.path,
        "target": {
            "env": env,
            "gpus": getattr(ctx.attr, "gpus", None),
            "inventory": runfile_name(inventory),
            "label": title(ctx.label),
            "is_python": is_python,
            "loader": runfile_name(ctx.file._loader),
            "program": runfile_name(program),
            "table": runfile_name(table),
        },
    }))

    dependencies = [file for file in program_files.to_list() if _is_library(file)]
    listing = ctx.actions.args().set_param_file_format("multiline")
    listing.use_param_file("%s", use_always = True)
    listing.add("dependencies").add_all(program_files, map_each = _dependency_line, expand_directories = False)
    listing.add("wheel root").add_all(wheel_root, map_each = _root_line)
    for sdk in ctx.attr.sdks:
        listing.add(title(sdk.label)).add_all(sdk[SdkInfo].files, map_each = _listing_lines)

    ctx.actions.run(
        executable = ctx.executable._planner,
        arguments = [request.path, listing],
        inputs = depset(
            [request, ctx.file._loader] + dependencies,
            transitive = [sdk[SdkInfo].libraries for sdk in ctx.attr.sdks],
        ),
        outputs = [plan_file, table, inventory],
        mnemonic = "GpuPlan",
        progress_message = "Planning the GPU libraries of %{label}",
        use_default_shell_env = True,
    )
    return plan_file, table, inventory
