"""The actions that compile device code, for either vendor."""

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

def in_compilers_environment(ctx, compiler, scratch, dependencies = ""):
    """Returns the arguments for /bin/sh that go before a command. With no `compiler` it is the host's."""
    folders = (compiler.program_folders, compiler.library_folders) if compiler else ([], [])
    return [ctx.file._script.path, scratch] + [":".join(each) for each in folders] + [dependencies, _HOSTS_HEADERS if dependencies else ""]

def _identity(ctx, source):
    """Tells one compilation from all others of a program, in every output base."""
    return "".join(["%x" % (hash(text) & 0xffffffff) for text in (str(ctx.label), source.short_path)])

def declare_for(ctx, source, ending):
    """Declares one of the files that compiling a source gives."""
    name = "".join([each if each.isalnum() else "_" for each in source.basename.elems()])
    return ctx.actions.declare_file("_objs/%s/%s.%s%s" % (ctx.label.name, name, _identity(ctx, source), ending))

def run_compiler(ctx, build, compiler, source, command, dependencies, inputs = [], outputs = [], env = {}, **more):
    """Declares an action that fails if it reads a host's GPU header, and that reruns only for headers that it read.

    Args:
      ctx: The rule's context.
      build: What `configure` returned.
      compiler: The SDK's, or None for the C++ toolchain's.
      source: The file to compile.
      command: A list of words.
      dependencies: The File in which the command lists what it read.
      inputs: What it needs besides the source, the headers and the compilers.
      outputs: What else it writes.
      env: Its variables.
      **more: What else `ctx.actions.run` takes.
    """
    unused = declare_for(ctx, source, ".unused")
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = in_compilers_environment(ctx, compiler, scratch_for(dependencies), dependencies.path) + command,
        env = build.host.env | env | {"GPU_HEADERS": build.header_list.path, "GPU_UNUSED": unused.path},
        inputs = depset([ctx.file._script, build.header_list, source] + inputs, transitive = [build.context.headers, build.host.files] + ([compiler.files] if compiler else [])),
        outputs = outputs + [dependencies, unused],
        unused_inputs_list = unused,
        use_default_shell_env = True,
        **more
    )

def scratch_for(dependencies):
    return dependencies.path + ".tmp"

def compile_device_code(ctx, build, sources, product, output = None):
    """Compiles each source in an action of its own.

    Args:
      ctx: The rule's context.
      build: What `configure` returned.
      sources: The files.
      product: "object", "relocatable" or "lto" for objects whose device code is then linked, or a `format`.
      output: The file to write, if there is one source.

    Returns:
      A struct with the `objects`, the `dependency_files`, and what the vendor `prepared`.
    """
    vendor = build.sdk.vendor
    prepared = vendor.prepare(ctx, build)
    jobs = max(1, min(prepared.passes, len(_CORES)))
    objects, dependency_files = [], []
    for source in sources:
        objects.append(output or declare_for(ctx, source, ".pic.o"))
        dependencies = declare_for(ctx, source, ".d")
        dependency_files.append(dependencies)
        if vendor.needs_plain_paths:
            require_plain_path(build.label, "nvcc", dependencies.path)
        step = struct(dependencies = dependencies.path, identity = _identity(ctx, source), jobs = jobs, product = product, scratch = scratch_for(dependencies), source = source)
        run_compiler(
            ctx,
            build,
            build.tools.compiler,
            source,
            vendor.compile(build, prepared, step) + [source.path, "-o", objects[-1].path],
            dependencies,
            inputs = prepared.inputs,
            outputs = objects[-1:],
            env = prepared.env,
            mnemonic = "GpuCompile",
            progress_message = "Compiling %s for %s" % (source.short_path.replace("%", "%%"), vendor.name),
            resource_set = _CORES[jobs - 1],
        )
    return struct(objects = objects, dependency_files = dependency_files, prepared = prepared)
