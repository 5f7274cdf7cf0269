"""The actions that compile and link device code, for either vendor."""

load("//launcher/rules/private:vendors.bzl", "COMPILERS", "SYSTEM_ROOTS")

visibility("//...")

_NAMES = ["cub", "cuda", "thrust"] + [name for facts in COMPILERS.values() for name in facts["libraries"]]
_HOSTS_HEADERS = "(^| )/(%s|[^ ]*/include/([^ /]+-linux-gnu/)?(%s)[A-Z_./])[^ ]*" % (
    "|".join([root.replace("*", "[^/]*") + "/" for root in SYSTEM_ROOTS]),
    "|".join(_NAMES),
)

def _run(ctx, build, prepared, command, output, inputs, dependencies = None, **more):
    compiler = build.tools.compiler
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = [
            ctx.file._script.path,
            _scratch(output),
            ":".join(compiler.program_folders),
            ":".join(compiler.library_folders),
            dependencies.path if dependencies else "",
            _HOSTS_HEADERS,
        ] + command + ["-o", output.path],
        env = build.host.env | prepared.env,
        inputs = depset([ctx.file._script] + prepared.inputs, transitive = inputs + [build.host.files]),
        outputs = [output] + ([dependencies] if dependencies else []),
        use_default_shell_env = True,
        **more
    )

def _scratch(output):
    return output.path + ".tmp"

def _identity(ctx, name):
    """Tells one compilation from all others of a program, in every output base."""
    return "".join(["%x" % (hash(text) & 0xffffffff) for text in (str(ctx.label), name)])

def compile_device_code(ctx, build, sources, product, output = None):
    """Compiles each source in an action of its own.

    Args:
      ctx: The rule's context.
      build: What `configure` returned.
      sources: The files.
      product: "object", "fatbin", or "relocatable" for objects whose device code is then linked.
      output: The file to write, if there is one source.

    Returns:
      A struct with the `objects`, the static `libraries` that they need, and the `dependency_files`.
    """
    vendor = build.sdk.vendor
    prepared = vendor.prepare(ctx, build)
    objects, dependency_files = [], []
    for source in sources:
        identity = _identity(ctx, source.short_path)
        name = "_objs/%s/%s.%s" % (ctx.label.name, "".join([each if each.isalnum() else "_" for each in source.basename.elems()]), identity)
        objects.append(output or ctx.actions.declare_file(name + ".pic.o"))
        dependency_files.append(ctx.actions.declare_file(name + ".d"))
        _run(
            ctx,
            build,
            prepared,
            vendor.compile(build, prepared, source, _scratch(objects[-1]), identity, product) + [source.path, "-MD", "-MF", dependency_files[-1].path],
            objects[-1],
            [depset([source]), build.context.headers, build.tools.compiler.files],
            dependency_files[-1],
            mnemonic = "GpuCompile",
            progress_message = "Compiling %s for %s" % (source.short_path.replace("%", "%%"), vendor.name),
        )
    libraries = []
    if product == "relocatable":
        objects, libraries = _link_device_code(ctx, build, prepared, objects)
    return struct(objects = objects, libraries = libraries, dependency_files = dependency_files)

def _link_device_code(ctx, build, prepared, objects):
    linked = ctx.actions.declare_file("_objs/%s/device_link.pic.o" % ctx.label.name)
    link = build.sdk.vendor.link(ctx, build, prepared, objects, _scratch(linked))
    inputs = [depset(objects + link.inputs), build.tools.compiler.link_files, build.sdk.headers]
    _run(ctx, build, prepared, link.command, linked, inputs, mnemonic = "GpuDeviceLink", progress_message = "Linking the device code of %{label}")
    if link.shared_symbols:
        renamed = ctx.actions.declare_file("_objs/%s/device_code.pic.o" % ctx.label.name)
        ctx.actions.run(
            executable = build.host.objcopy,
            arguments = ["--redefine-sym=%s=%s_%s" % (each, each, _identity(ctx, "")) for each in link.shared_symbols] + [linked.path, renamed.path],
            inputs = depset([linked], transitive = [build.host.files]),
            outputs = [renamed],
            mnemonic = "GpuDeviceLink",
            use_default_shell_env = True,
        )
        linked = renamed
    return (objects if link.keeps_objects else []) + [linked], link.libraries
