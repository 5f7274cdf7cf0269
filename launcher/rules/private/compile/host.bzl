"""Asks the build's C++ toolchain how it would compile host code."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load(":versions.bzl", "release_of")

visibility("//...")

_STANDARDS = {"03": 3, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26, "98": 3}

def cc_tools(ctx):
    """Returns the arguments that most of cc_common's functions take."""
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        # The SDK's headers are in no module, and device code's can't be parsed by themselves.
        unsupported_features = ctx.disabled_features + ["layering_check", "module_maps", "parse_headers"],
    )
    return {"cc_toolchain": toolchain, "feature_configuration": features}

def standard_in(flags):
    """Returns 17 if the last standard that the flags choose is C++17, and 0 if they choose none."""
    values = [flag.partition("=")[2] if "=" in flag else after for flag, after in zip(flags, flags[1:] + [""]) if flag.lstrip("-").partition("=")[0] == "std"]
    year = ([""] + [value.partition("++")[2] for value in values])[-1]
    return _STANDARDS.get(year) or (int(year) if year.isdigit() else 0)

def _gcc_major(toolchain):
    """Only its folders tell, as in /usr/lib/gcc/x86_64-linux-gnu/12/include."""
    folders = [each for each in toolchain.built_in_include_directories if "/gcc/" in each and each.endswith("/include")]
    return (release_of(folders[0].split("/")[-2]) + [0])[0] if folders and toolchain.compiler == "gcc" else 0

def describe_host(ctx, tools, context):
    """Describes the compiler of host code.

    Args:
      ctx: The rule's context.
      tools: What `cc_tools` returned.
      context: The CompilationContext of the sources.

    Returns:
      A struct. Its `flags` are those of a cc_library's C++ file, with no file named.
    """
    toolchain = tools["cc_toolchain"]
    action = dict(feature_configuration = tools["feature_configuration"], action_name = ACTION_NAMES.cpp_compile)
    variables = cc_common.create_compile_variables(
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts,
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = depset(transitive = [context.system_includes, context.external_includes]),
        preprocessor_defines = depset(transitive = [context.defines, context.local_defines]),
        use_pic = True,
        **tools
    )
    flags = list(cc_common.get_memory_inefficient_command_line(variables = variables, **action))
    is_arm = ctx.target_platform_has_constraint(ctx.attr._aarch64[platform_common.ConstraintValueInfo])
    return struct(
        compiler = cc_common.get_tool_for_action(**action),
        env = cc_common.get_environment_variables(variables = variables, **action),
        files = toolchain.all_files,
        flags = flags,
        gcc = _gcc_major(toolchain),
        objcopy = toolchain.objcopy_executable,
        standard_library = [
            folder
            for folder in toolchain.built_in_include_directories
            if "/c++/" in folder and folder.endswith("/v1") == ("-stdlib=libc++" in flags)
        ],
        triple = ("aarch64" if is_arm else "x86_64") + "-linux-gnu",
    )

def write_flags(ctx, flags):
    """Writes a file that GCC and clang read as these very arguments, and returns it."""
    file = ctx.actions.declare_file("_objs/%s/host.params" % ctx.label.name)
    ctx.actions.write(file, "".join(['"%s"\n' % flag.replace("\\", "\\\\").replace('"', '\\"') for flag in flags]))
    return file
