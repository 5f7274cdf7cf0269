"""Refuses the flags whose work an attribute does."""

load("//launcher/rules/private:names.bzl", "is_gpu_library", "link_name")
load("//launcher/rules/private:vendors.bzl", "LINK_STUBS")

visibility("//...")

_REMEDIES = {
    "Set `format` on a gpu_kernel": ("cubin", "fatbin", "genco", "ptx"),
    "Set lto = True": ("dlink-time-opt", "dlto", "foffload-lto", "lto"),
    "Set rdc = True": ("dc", "device-c", "device-link", "dlink", "fgpu-rdc", "rdc", "relocatable-device-code"),
    "Set runtime = \"static\"": ("cudart",),
    "The C++ toolchain is the host compiler, so choose that": ("ccbin", "compiler-bindir"),
}

# These only add to a compile, but the device link would not know of them.
_FOR_RDC = {"Put the architecture in `archs`": ("arch", "gencode", "generate-code", "gpu-architecture", "offload-arch")}

def refuse_overridden(label, attribute, flags, is_rdc):
    """Fails for the first of an attribute's flags that the rules would override.

    Args:
      label: What to call the target.
      attribute: What to call the attribute or the flag.
      flags: Its words.
      is_rdc: Whether the target's device code is linked.
    """
    for previous, flag, following in zip([""] + flags, flags, flags[1:] + [""]):
        name, has_value, value = flag.lstrip("-").partition("=")
        is_default = (value if has_value else following) in ("false", "shared")
        for remedy, names in (_REMEDIES | (_FOR_RDC if is_rdc else {})).items():
            if flag.startswith("-") and not previous.startswith("-X") and name in names and not is_default:
                fail("%s: %s has %s, which the rules decide. %s instead." % (label, attribute, flag, remedy))

def refuse_hosts_libraries(label, flags):
    """Fails if `linkopts` has a flag such as -lcublas, which the linker would look for on the host.

    Args:
      label: What to call the target.
      flags: Its words.
    """
    stubs = {stub["soname"].partition(".")[0]: name for name, stub in LINK_STUBS.items()}
    for flag in flags if not any([each.startswith("-L") for each in flags]) else []:
        stem = "lib" + flag.removeprefix("-l")
        if flag.startswith("-l") and (stem in stubs or is_gpu_library(stem.removesuffix("_static") + ".so")):
            target = stubs.get(stem) or link_name(stem + ".so")
            remedy = "Put @SDK//cc:%s in `deps` instead." % target
            remedy += " With `wheels` as the SDK, their libraries need no flag."
            fail("%s: `linkopts` has %s, which would be the host's. %s" % (label, flag, remedy))
