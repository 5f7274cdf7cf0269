"""Refuses the compiler flags whose work an attribute does."""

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
      attribute: The attribute's name.
      flags: Its words.
      is_rdc: Whether the target's device code is linked.
    """
    for previous, flag, following in zip([""] + flags, flags, flags[1:] + [""]):
        name, has_value, value = flag.lstrip("-").partition("=")
        is_default = (value if has_value else following) in ("false", "shared")
        for remedy, names in (_REMEDIES | (_FOR_RDC if is_rdc else {})).items():
            if flag.startswith("-") and not previous.startswith("-X") and name in names and not is_default:
                fail("%s: `%s` has %s, which the rules decide. %s instead." % (label, attribute, flag, remedy))
