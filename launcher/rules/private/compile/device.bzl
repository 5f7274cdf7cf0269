"""The actions that compile device code, with any compiler."""

load("//launcher/rules/private:files.bzl", "runfile_name")
load("//launcher/rules/private:vendors.bzl", "COMPILERS", "SYSTEM_ROOTS")

visibility("//...")

_NAMES = ["cub", "cuda", "thrust"] + [name for facts in COMPILERS.values() for name in facts["libraries"]]
_HOSTS_HEADERS = "(^| )/(%s|[^ ]*/include/([^ /]+-linux-gnu/)?(%s)[A-Z_./])[^ ]*" % (
    "|".join([root.replace("*", "[^/]*") + "/" for root in SYSTEM_ROOTS]),
    "|".join(_NAMES),
)

# A shell gets some paths with no quotes, from nvcc and from linker/collect2.
_PLAIN = "_./+~@=-"

# Bazel takes only top-level functions. More jobs would mostly wait for the steps of the host.
def _two_cores(_os, _inputs):
    return {"cpu": 2}

def _three_cores(_os, _inputs):
    return {"cpu": 3}

def _four_cores(_os, _inputs):
    return {"cpu": 4}

_CORES = [None, _two_cores, _three_cores, _four_cores]

def require_plain_path(label, who, path):
    odd = [each for each in path.elems() if not each.isalnum() and each not in _PLAIN]
    if odd:
        fail("%s: %s can't take a path with %r in it. Rename the target or its package." % (label, who, odd[0]))

def in_compilers_environment(ctx, programs, scratch, dependencies = ""):
    """Has compile.sh set up the environment of a compiler.

    Args:
      ctx: The rule's context.
      programs: The SDK's compiler, or None for the host's.
      scratch: A folder for temporary files.
      dependencies: The path of the dependency file, if its headers are to be checked.

    Returns:
      The arguments for /bin/sh that go before the command.
    """
    folders = (programs.program_folders, programs.library_folders) if programs else ([], [])
    search_paths = [":".join(each) for each in folders]
    hosts_headers = _HOSTS_HEADERS if dependencies else ""
    return [ctx.file._script.path, scratch] + search_paths + [dependencies, hosts_headers]

def _identity(ctx, source):
    """Tells one compilation from all others of a program, in every output base."""
    return "".join(["%x" % (hash(text) & 0xffffffff) for text in (str(ctx.label), source.short_path)])

def declare_for(ctx, source, ending):
    """Declares one of the files that compiling a source gives."""
    name = "".join([each if each.isalnum() else "_" for each in source.basename.elems()])
    return ctx.actions.declare_file("_objs/%s/%s.%s%s" % (ctx.label.name, name, _identity(ctx, source), ending))

def _scratch_for(dependencies):
    return dependencies.path + ".tmp"

def run_compiler(ctx, build, programs, source, command, dependencies, inputs = [], outputs = [], env = {}, **more):
    """Declares an action that fails if it reads a host's GPU header, and that reruns only for headers that it read.

    Args:
      ctx: The rule's context.
      build: What `configure` returned.
      programs: The SDK's, or None for the C++ toolchain's compiler.
      source: The file to compile.
      command: A list of words.
      dependencies: The File in which the command lists what it read.
      inputs: What it needs besides the source, the headers and the compilers.
      outputs: What else it writes.
      env: Its variables.
      **more: What else `ctx.actions.run` takes.
    """
    unused = ctx.actions.declare_file(dependencies.basename + ".unused", sibling = dependencies)
    packages = "\n".join(["%s %s" % each for each in build.sdk.vendor.facts.header_packages.items()])
    compilers = [build.host.files] + ([programs.files] if programs else [])
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = in_compilers_environment(ctx, programs, _scratch_for(dependencies), dependencies.path) + command,
        env = build.host.env | env | {
            "GPU_HEADERS": build.header_list.path,
            "GPU_PACKAGES": packages,
            "GPU_UNUSED": unused.path,
        },
        inputs = depset(
            [ctx.file._script, build.header_list, source] + inputs,
            transitive = [build.context.headers] + compilers,
        ),
        outputs = outputs + [dependencies, unused],
        unused_inputs_list = unused,
        use_default_shell_env = True,
        **more
    )

def _compile(ctx, build, prepared, source, product, output):
    """Returns the dependency file. A folder as the output gets the device code that the steps leave."""
    dependencies = declare_for(ctx, source, ".code.deps" if output.is_directory else ".d")
    scratch = _scratch_for(dependencies)
    step = struct(
        dependencies = dependencies.path,
        identity = _identity(ctx, source),
        jobs = max(1, min(prepared.passes, len(_CORES))),
        output = scratch + "/output" if output.is_directory else output.path,
        product = product,
        scratch = scratch,
        source = source,
    )
    run_compiler(
        ctx,
        build,
        build.programs,
        source,
        build.compiler.compile(build, prepared, step),
        dependencies,
        inputs = prepared.inputs,
        outputs = [output],
        env = prepared.env | ({"GPU_DEVICE_CODE": output.path} if output.is_directory else {}),
        mnemonic = "GpuDeviceCode" if output.is_directory else "GpuCompile",
        progress_message = "Compiling %s for %s" % (source.short_path.replace("%", "%%"), build.sdk.vendor.name),
        resource_set = _CORES[step.jobs - 1],
    )
    return dependencies

def _device_code_folder(ctx, build, source):
    """It is named after the user's target, and after the source as that lists it."""
    path = runfile_name(source).removeprefix(ctx.workspace_name + "/").removeprefix(ctx.label.package + "/")
    return ctx.actions.declare_directory("%s.device_code/%s" % (build.label.rpartition(":")[2], path))

def compile_device_code(ctx, build, sources, product = "object", output = None):
    """Compiles each source in an action of its own.

    Args:
      ctx: The rule's context.
      build: What `configure` returned.
      sources: The files.
      product: "object", or a `format`.
      output: The file to write, if there is one source.

    Returns:
      The `objects`, the `dependency_files`, and a folder of `device_code` for each source. Those take
      actions of their own, which run only if they are asked for.
    """
    prepared = build.compiler.prepare(ctx, build)
    objects, dependency_files, device_code = [], [], []
    for source in sources:
        objects.append(output or declare_for(ctx, source, ".pic.o"))
        dependency_files.append(_compile(ctx, build, prepared, source, product, objects[-1]))
        device_code.append(_device_code_folder(ctx, build, source))
        _compile(ctx, build, prepared, source, "device_code", device_code[-1])
    return struct(dependency_files = dependency_files, device_code = device_code, objects = objects)
