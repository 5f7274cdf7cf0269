"""Runs tool.py, which has the code of the build's actions."""

visibility("//...")

TOOL = {"_tool": attr.label(default = ":tool", executable = True, cfg = "exec")}

# Starting the tool takes longer than most scans and plans do. One set of workers serves both.
IN_A_WORKER = {"requires-worker-protocol": "json", "supports-workers": "1", "worker-key-mnemonic": "GpuTool"}

def run_tool(ctx, arguments, **action):
    """Takes a command of the tool with its arguments, and what else `ctx.actions.run` takes."""
    words = ctx.actions.args().add_all(arguments, expand_directories = False)
    words.set_param_file_format("multiline").use_param_file("@%s", use_always = True)
    ctx.actions.run(executable = ctx.executable._tool, arguments = [words], use_default_shell_env = True, **action)
