"""Has the device code of `rdc` targets linked, once for each program or shared library.

Only the final link knows all of that code, and it may be a plain cc_binary's. Linking each target
with its dependencies would give a diamond two copies of a `__device__` variable. So the linker flags
of an `rdc` target put linker/collect2 in front of the real linker, and name a script with its part.
"""

load("@bazel_skylib//lib:shell.bzl", "shell")
load(":device.bzl", "in_compilers_environment", "require_plain_path")
load(":flags.bzl", "with_previous")

visibility("//...")

DEVICE_LINK_ATTRIBUTES = {"_linker": attr.label(default = ":linker/collect2", allow_single_file = True)}

_PART = """objects="$objects {objects}" section={section} keeps_objects={keeps_objects} runtime={runtime}
set -- "$@" {flags}
{exports}
link_device_code() {{
  {command} "$@" -o "$output"{renaming}
}}
find_linker() {{
  {find_linker}
}}
"""

_GCCS_LINKER = """IFS=:
  for folder in $COMPILER_PATH; do
    [ -x "$folder/collect2" ] && ! cmp -s "$folder/collect2" "$0" && echo "$folder/collect2" && return
  done
  echo ld"""

def _words(words):
    return " ".join([shell.quote(word).replace("%scratch%", "'\"$output.tmp\"'") for word in words])

def _clangs_linker(host):
    flags = host.link_flags
    paths = [flag.partition("=")[2] for flag in flags if flag.startswith("--ld-path=")]
    name = (["ld"] + [flag.partition("=")[2] for flag in flags if flag.startswith("-fuse-ld=")] + paths)[-1]
    if "/" in name:
        return "echo " + shell.quote(name)
    starts = ("-B", "--target=", "--gcc-toolchain=")
    searched = [flag for previous, flag in with_previous(flags) if previous == "-B" or flag.startswith(starts)]
    return _words([host.linker] + searched + ["-print-prog-name=" + (name if paths or name == "ld" else "ld." + name)])

def link_device_code(ctx, build, objects, flags):
    """Declares a target's part.

    Args:
      ctx: The context of a rule that has DEVICE_LINK_ATTRIBUTES.
      build: What `configure` returned.
      objects: Its relocatable objects. They reach the host's link through the script too.
      flags: Its `device_linkopts`.

    Returns:
      The linker's `flags`, and the depset of its `inputs`.
    """
    programs, host = build.programs, build.host
    link = build.compiler.link(ctx, build, "%scratch%")

    # Code of another SDK or for other architectures can't be linked with this.
    group = "%x" % (hash(repr((programs.program_folders, sorted(build.archs)))) & 0xffffffff)
    part = ctx.actions.declare_file("_objs/%s/device_link.%s/part.sh" % (ctx.label.name, group))
    require_plain_path(build.label, "`rdc`", part.path)
    variables = ["%s=%s" % each for each in host.env.items()]
    renamed = ["--redefine-sym=%s=%s_%s" % (each, each, group) for each in link.shared_symbols]
    shell_command = ["/bin/sh"] + in_compilers_environment(ctx, programs, "%scratch%")
    ctx.actions.write(part, _PART.format(
        command = _words(["env"] + variables + shell_command + link.command),
        exports = "\n".join(["export %s=%s" % (name, shell.quote(value)) for name, value in link.env.items()]),
        find_linker = _clangs_linker(host) if host.is_clang else _GCCS_LINKER,
        flags = " ".join([shell.quote(each) for each in link.flags + flags]),
        keeps_objects = "1" if link.keeps_objects else "",
        objects = " ".join([each.path for each in objects]),
        renaming = ' && %s "$output"' % _words([host.objcopy] + renamed) if renamed else "",
        runtime = " ".join([each.path for each in link.runtime]),
        section = link.section,
    ))
    script = ctx.file._linker
    hook = "--ld-path=" + script.path if host.is_clang else "-B%s/" % script.dirname
    return struct(
        flags = [hook, "-L" + part.dirname, "-lgpu_rdc_needs_gcc_or_clang"] + [each.path for each in link.runtime],
        inputs = depset(
            [part, script, ctx.file._script] + objects + link.inputs + link.runtime,
            transitive = [programs.link_files, host.files],
        ),
    )
