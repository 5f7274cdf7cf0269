"""What a test needs of its devices. gpu_runfiles/_testing/needs.py is tested on the same cases."""

load("//launcher/rules/private:names.bzl", "architectures_in")
load("//launcher/rules/private:vendors.bzl", "ARCHITECTURE_PREFIXES")

visibility("//...")

NO_GPUS = struct(archs = [], gpus = 0, megabytes = 0)

# The attributes through which a rule gets what `needs_of` has returned.
NEEDS_ATTRIBUTES = {
    "gpu_archs": attr.string_list(),
    "gpu_megabytes": attr.int(),
    "gpus": attr.int(),
}

_MEGABYTES = {"G": 1024, "M": 1}

# Only these architectures are in an order, so only they take a +.
_NUMBERED = ARCHITECTURE_PREFIXES["CUDA"]

def needs_of(name, gpus, gpu_archs, gpu_memory):
    """Checks what the user gave to a test's macro.

    Args:
      name: The test's name.
      gpus: As for `gpu_py_test`.
      gpu_archs: The same.
      gpu_memory: The same.

    Returns:
      The number of `gpus`, the `archs` that will do, and the least `megabytes`.
    """
    if type(gpus) != "int" or gpus < 0:
        fail("%s: gpus is %r. It takes a plain whole number, such as 1, and no select()." % (name, gpus))
    archs = parse_archs([] if gpu_archs == None else gpu_archs)
    if archs == None:
        fail((
            '%s: gpu_archs is %r. It takes a list such as ["sm_80", "sm_90+", "gfx942"],' +
            " where + stands for any later one of NVIDIA's, and no select()."
        ) % (name, gpu_archs))
    megabytes = parse_megabytes("" if gpu_memory == None else gpu_memory)
    if megabytes == None:
        fail((
            '%s: gpu_memory is %r. It takes a whole number and M or G, such as "40G" or "7500M",' +
            " and no select()."
        ) % (name, gpu_memory))
    if (archs or megabytes) and not gpus:
        fail("%s: gpu_archs and gpu_memory choose among the GPUs that a test leases. Add gpus = 1." % name)
    return struct(archs = archs, gpus = gpus, megabytes = megabytes)

def as_attributes(needs):
    return {"gpu_archs": needs.archs, "gpu_megabytes": needs.megabytes, "gpus": needs.gpus}

def from_attributes(attr):
    return struct(archs = attr.gpu_archs, gpus = attr.gpus, megabytes = attr.gpu_megabytes)

def parse_archs(given):
    """Reads a list of architectures.

    Args:
      given: The user's `gpu_archs`.

    Returns:
      The list in one spelling, or None if it is no such list.
    """
    if type(given) not in ("list", "tuple"):
        return None
    archs = [_parse_arch(str(each).strip().lower()) for each in given]
    return None if None in archs else archs

def _parse_arch(name):
    if not name.startswith(_NUMBERED):
        return name if architectures_in(name) == [name] else None
    ending = name[-1] if name[-1] in "a+" else ""
    number = name.removeprefix(_NUMBERED).removesuffix(ending)
    if not (_is_number(number) and len(number) in (2, 3)):
        return None

    # Code for sm_90a runs on sm_90 alone.
    return name.removesuffix("a")

def parse_megabytes(given):
    """Reads a size.

    Args:
      given: The user's `gpu_memory`.

    Returns:
      A number, or None if it is no size.
    """
    if given == "":
        return 0
    text = str(given).strip().upper()
    number, unit = text[:-1].strip(), text[-1:]
    is_size = unit in _MEGABYTES and _is_number(number) and len(number) <= 6
    return int(number) * _MEGABYTES[unit] if is_size else None

def _is_number(text):
    return text.isdigit() and not text.startswith("0")

def fits(needs, arch, megabytes):
    """Says whether a device with this architecture and memory will do."""
    is_listed = any([_includes(each, arch) for each in needs.archs])
    return (is_listed or not needs.archs) and megabytes >= needs.megabytes

def _includes(wanted, arch):
    if wanted.endswith("+") and arch.startswith(_NUMBERED):
        return int(arch.removeprefix(_NUMBERED)) >= int(wanted.removeprefix(_NUMBERED).removesuffix("+"))
    return wanted == arch
