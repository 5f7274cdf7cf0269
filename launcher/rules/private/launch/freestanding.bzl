"""Compiles the loader and the stub, which have no libc.

`cc_binary` would add the user's sanitizer and coverage flags and the toolchain's libraries, and
ld.so skips an audit module that it can't load. So only the compiler and the flags that choose its
target and its linker are taken from the toolchain.
"""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")

visibility("//...")

_KEPT = ("--target", "-target", "-B", "-fuse-ld=", "--ld-path=", "--gcc-toolchain=")
_TAKES_A_VALUE = ("--target", "-target", "-B")

def _freestanding(ctx):
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    link = dict(feature_configuration = features, action_name = ACTION_NAMES.cpp_link_executable)
    variables = cc_common.create_link_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
    )
    flags = cc_common.get_memory_inefficient_command_line(variables = variables, **link)

    arguments = ctx.actions.args()
    arguments.add_all([
        flag
        for previous, flag in zip([""] + flags, flags)
        if flag.startswith(_KEPT) or previous in _TAKES_A_VALUE
    ])
    arguments.add(ctx.file.flags, format = "@%s")
    arguments.add_all([file for file in ctx.files.srcs if file.extension == "c"])
    arguments.add("-o", ctx.outputs.out)
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(
            feature_configuration = features,
            action_name = ACTION_NAMES.c_compile,
        ),
        arguments = [arguments],
        env = cc_common.get_environment_variables(variables = variables, **link),
        inputs = depset(ctx.files.srcs + [ctx.file.flags], transitive = [toolchain.all_files]),
        outputs = [ctx.outputs.out],
        mnemonic = "GpuLoader",
        use_default_shell_env = True,
    )
    return [DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out]))]

freestanding_binary = rule(
    implementation = _freestanding,
    attrs = {
        "flags": attr.label(allow_single_file = True, mandatory = True),
        "out": attr.output(mandatory = True),
        "srcs": attr.label_list(allow_files = [".c", ".h"]),
        "_cc_toolchain": attr.label(default = "@rules_cc//cc:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)
