"""Packs the launcher into one file."""

visibility("//...")

def _bundle(ctx):
    output = ctx.actions.declare_file(ctx.label.name + ".zip")
    ctx.actions.run(
        executable = ctx.executable.bundler,
        arguments = [ctx.actions.args().add(output).add_all(ctx.files.srcs)],
        inputs = ctx.files.srcs,
        outputs = [output],
        # Before Python 3.11, the order of a set in bytecode depends on it.
        env = {"PYTHONHASHSEED": "0"},
        mnemonic = "GpuLauncher",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([output]))]

bundle = rule(
    implementation = _bundle,
    attrs = {
        "bundler": attr.label(executable = True, cfg = "exec", mandatory = True),
        "srcs": attr.label_list(allow_files = [".py"]),
    },
)
