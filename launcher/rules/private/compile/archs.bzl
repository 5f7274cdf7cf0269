"""Works out the architectures that a target is compiled for."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load(":vendor.bzl", "VENDORS")

visibility("//...")

_FLAG = "--@gpu_runfiles//:archs"
_NATIVE = "native"
_ARCHS, _MACHINE = str(Label("//:archs")), str(Label(":machine"))

ARCHS_ATTRIBUTES = {"_archs": attr.label(default = Label(":archs"))}

def _words(entries):
    text = " ".join(entries).lower().replace(",", " ").replace(";", " ")
    return [word for word in text.split(" ") if word]

def _machine_if_asked(settings, _attributes):
    """A query sees both sides of a select(), and would find that every kernel depends on this machine."""
    is_asked = _NATIVE in _words(settings[_ARCHS])
    return {_MACHINE: Label("@gpu_runfiles_hardware//:description") if is_asked else settings[_MACHINE]}

_machine_transition = transition(implementation = _machine_if_asked, inputs = [_ARCHS, _MACHINE], outputs = [_MACHINE])

def _flagged_archs(ctx):
    words = _words(ctx.attr._flag[BuildSettingInfo].value)
    if _NATIVE in words:
        vendors = json.decode(ctx.attr._machine[0][BuildSettingInfo].value)["vendors"]
        found = [device["arch"] for vendor in vendors.values() for device in vendor["all"] if device["arch"]]

        # Where nothing is found the word stays, so that only the targets which use it fail.
        words = [each for word in words for each in (sorted(found) if found and word == _NATIVE else [word])]
    return [BuildSettingInfo(value = words)]

flagged_archs = rule(
    implementation = _flagged_archs,
    attrs = {
        "_flag": attr.label(default = "//:archs"),
        "_machine": attr.label(default = ":machine", cfg = _machine_transition),
    },
)

def _from_torchs_spelling(word):
    """Returns sm_80 and compute_80 for 8.0+PTX. Any other spelling stays as it is."""
    major, dot, minor = word.removesuffix("+ptx").partition(".")
    if not (dot and major.isdigit()):
        return [word]
    return ["sm_" + major + minor] + (["compute_" + major + minor] if word.endswith("+ptx") else [])

def _checked(entries, label, origin):
    names = []
    for word in _words(entries):
        if word == _NATIVE and origin == _FLAG:
            message = "%s: %s is native, and no GPU was found on this machine. Name the architectures, such as sm_90."
            fail(message % (label, origin))
        spelled = _from_torchs_spelling(word)
        if not any([vendor.is_arch(spelled[0]) for vendor in VENDORS]):
            remedy = "Write it like sm_90 or 9.0, compute_80 for PTX, or gfx942. Only %s takes native." % _FLAG
            fail("%s: %s has %r, which is no architecture. %s" % (label, origin, word, remedy))
        names += spelled
    return depset(names).to_list()

def _origin(ctx):
    return "`archs`" if ctx.attr.archs else _FLAG

def requested_archs(ctx, label):
    """Checks those of a rule's `archs`, or else those of the flag.

    Args:
      ctx: The context of a rule that has `archs` and ARCHS_ATTRIBUTES.
      label: What messages call the target.

    Returns:
      A list of names, of any vendor.
    """
    return _checked(ctx.attr.archs or ctx.attr._archs[BuildSettingInfo].value, label, _origin(ctx))

def _as_supported(name, supported):
    """Returns what to compile for one requested architecture, or None."""
    if name in supported or name.partition(":")[0] in supported:
        return name
    kind, _, number = name.partition("_")
    numbers = [each.partition("_")[2] for each in supported]
    if not number or number in numbers:
        return name if number else None

    # sm_90 and sm_90a are for one GPU, and the target knows which its code needs.
    same_gpu = [each for each in numbers if each.rstrip("af") == number.rstrip("af")]
    return kind + "_" + same_gpu[0] if same_gpu else None

def archs_for(ctx, label, sdk):
    """Chooses a target's architectures.

    Args:
      ctx: The context of a rule that has `archs`, `supported_archs` and ARCHS_ATTRIBUTES.
      label: What messages call the target.
      sdk: Its ToolkitInfo.

    Returns:
      A list. It is empty only if `supported_archs` has left none.
    """
    vendor = sdk.vendor
    given = requested_archs(ctx, label)
    own = [name for name in given if vendor.is_arch(name)]
    if not own and not ctx.attr.archs:
        own = [name for name in sdk.gfx if vendor.is_arch(name)]
    if not own and not given:
        own = vendor.default_archs(sdk)

    supported = _checked(ctx.attr.supported_archs, label, "`supported_archs`")
    if supported and not any([vendor.is_arch(name) for name in supported]):
        return []
    if not own:
        origin = _origin(ctx) if given else "`archs`"
        remedy = "Add one, such as %s." % vendor.facts.example_architecture
        fail("%s: %s has no architecture for %s, which %s is. %s" % (label, origin, vendor.name, sdk.label, remedy))
    if not supported:
        return own
    kept = [_as_supported(name, supported) for name in own]
    return depset([name for name in kept if name]).to_list()
