"""Asks the build's C++ toolchain how it would compile host code."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load(":flags.bzl", "with_previous")
load(":versions.bzl", "release_of")

visibility("//...")

_STANDARDS = {"03": 3, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26, "98": 3}

_WITH_A_VALUE = ("-D", "-U", "-I", "-idirafter", "-include", "-iquote", "-isystem", "--sysroot")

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
    """Finds the last standard that some flags choose.

    Args:
      flags: Those of any compiler.

    Returns:
      17 for C++17, and 0 if they choose none.
    """
    values = []
    for flag, following in zip(flags, flags[1:] + [""]):
        name, has_value, value = flag.lstrip("-").partition("=")
        if name == "std":
            values.append(value if has_value else following)
    year = ([""] + [value.partition("++")[2] for value in values])[-1]
    return _STANDARDS.get(year) or (int(year) if year.isdigit() else 0)

def _gcc_major(toolchain):
    """Only its folders tell, as in /usr/lib/gcc/x86_64-linux-gnu/12/include."""
    folders = [each for each in toolchain.built_in_include_directories if "/gcc/" in each and each.endswith("/include")]
    return (release_of(folders[0].split("/")[-2]) + [0])[0] if folders and toolchain.compiler == "gcc" else 0

def _clang_major(toolchain):
    """The same, as in /usr/lib/llvm-19/lib/clang/19/include."""
    folders = [each for each in toolchain.built_in_include_directories if "/clang/" in each]
    return (release_of(folders[0].rpartition("/clang/")[2]) + [0])[0] if folders else 0

def _compile_command(tools, context, action_name, flags):
    action = dict(feature_configuration = tools["feature_configuration"], action_name = action_name)
    external_includes = getattr(context, "external_includes", depset())
    variables = cc_common.create_compile_variables(
        user_compile_flags = flags,
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = depset(transitive = [context.system_includes, external_includes]),
        preprocessor_defines = depset(transitive = [context.defines, context.local_defines]),
        use_pic = True,
        **tools
    )
    return struct(
        compiler = cc_common.get_tool_for_action(**action),
        env = cc_common.get_environment_variables(variables = variables, **action),
        flags = list(cc_common.get_memory_inefficient_command_line(variables = variables, **action)),
    )

def link_flags(ctx, tools):
    """Returns those with which the toolchain links a program. `tools` is what `cc_tools` returned."""
    return list(cc_common.get_memory_inefficient_command_line(
        action_name = ACTION_NAMES.cpp_link_executable,
        feature_configuration = tools["feature_configuration"],
        variables = cc_common.create_link_variables(**tools),
    )) + ctx.fragments.cpp.linkopts

def _standard_library(folders, flags):
    """Returns the folders of libc++'s headers or of libstdc++'s. A toolchain may list both."""
    wants_libcxx = "-stdlib=libc++" in flags
    of_either = [folder for folder in folders if "/c++/" in folder + "/"]
    return [folder for folder in of_either if folder.endswith("/v1") == wants_libcxx]

def _sysroots(folders):
    """conda's compilers have theirs built in, so no flag names it."""
    roots = [folder.removesuffix("/usr/include") for folder in folders if folder.endswith("/usr/include")]
    return [root for root in roots if root]

def describe_host(ctx, tools, context):
    """Describes the compiler of host code.

    Args:
      ctx: The rule's context.
      tools: What `cc_tools` returned.
      context: The CompilationContext of the sources.

    Returns:
      A struct. Its `flags` are those of a cc_library's C++ file, with no file named, and `c` has those of a C file.
    """
    toolchain, cpp = tools["cc_toolchain"], ctx.fragments.cpp
    cxx = _compile_command(tools, context, ACTION_NAMES.cpp_compile, cpp.copts + cpp.cxxopts)
    link = dict(feature_configuration = tools["feature_configuration"], action_name = ACTION_NAMES.cpp_link_executable)
    folders = toolchain.built_in_include_directories
    is_arm = ctx.target_platform_has_constraint(ctx.attr._aarch64[platform_common.ConstraintValueInfo])
    return struct(
        c = _compile_command(tools, context, ACTION_NAMES.c_compile, cpp.copts + cpp.conlyopts),
        clang = _clang_major(toolchain),
        compiler = cxx.compiler,
        env = cxx.env,
        files = toolchain.all_files,
        flags = cxx.flags,
        gcc = _gcc_major(toolchain),
        is_clang = "clang" in toolchain.compiler,
        link_flags = link_flags(ctx, tools),
        linker = cc_common.get_tool_for_action(**link),
        objcopy = toolchain.objcopy_executable,
        standard_library = _standard_library(folders, cxx.flags),
        sysroots = _sysroots(folders)[:1],
        triple = ("aarch64" if is_arm else "x86_64") + "-linux-gnu",
    )

def is_for_any_compiler(previous, flag):
    """Whether a flag means the same to GCC and to clang. Its value may be a word of its own."""
    is_warning = flag in ("-w", "-pedantic", "-pedantic-errors") or flag.startswith("-W") and "," not in flag
    is_level = flag in ("-g", "-fPIC") or flag.startswith(("-O", "-g0", "-g1", "-g2", "-g3"))
    return previous in _WITH_A_VALUE or flag.startswith(_WITH_A_VALUE) or is_warning or is_level

def for_another_clang(host, flags):
    """Returns what makes a clang that is not the toolchain's read code as the toolchain does with these flags."""
    return (
        [word for folder in host.standard_library for word in ("-stdlib++-isystem", folder)] +
        ["--sysroot=" + each for each in host.sysroots] +
        [flag for previous, flag in with_previous(flags) if is_for_any_compiler(previous, flag)] +
        # The toolchain defines __DATE__ and the like, to keep them out of the output.
        ["-Wno-builtin-macro-redefined", "-Wno-unknown-warning-option"]
    )

def write_flags(ctx, name, flags):
    """Writes a file that GCC and clang read as these very arguments, and returns it."""
    file = ctx.actions.declare_file("_objs/%s/%s.params" % (ctx.label.name, name))
    ctx.actions.write(file, "".join(['"%s"\n' % flag.replace("\\", "\\\\").replace('"', '\\"') for flag in flags]))
    return file
