"""Refuses a program that would link the runtimes of two SDKs of one vendor."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//launcher/rules/private:files.bzl", "LINKED_NAMES", "runfile_name", "title")
load("//launcher/rules/private:names.bzl", "root_above")
load(":vendor.bzl", "VENDORS", "runtime_stem")

visibility("//...")

_STARTS = {vendor.name: tuple([runtime_stem(vendor) + ".so"] + vendor.facts.static_libraries) for vendor in VENDORS}
_ANY_START = tuple([start for starts in _STARTS.values() for start in starts])
_REMEDY = (
    "Build all of it with one SDK." +
    " For a target of rules_cuda, see \"Beside rules_cuda\" in docs/kernel-recipes.md."
)

def _files(linker_input):
    libraries = [
        each.resolved_symlink_dynamic_library or each.dynamic_library or each.static_library or each.pic_static_library
        for each in linker_input.libraries
    ]
    return [file for file in libraries if file] + list(linker_input.additional_inputs)

def runtimes_in(infos):
    """Finds the runtimes that some CcInfos link.

    Args:
      infos: A list of them.

    Returns:
      A line for a message about each, by its vendor's name and its SDK's root.
    """
    found = {}
    for each in depset(transitive = [info.linking_context.linker_inputs for info in infos]).to_list():
        for file in _files(each):
            if not file.basename.startswith(_ANY_START) or LINKED_NAMES in file.path:
                continue
            (vendor,) = [name for name, starts in _STARTS.items() if file.basename.startswith(starts)]
            root = root_above(runfile_name(file).rpartition("/")[0])
            found.setdefault((vendor, root), "  %s, through %s\n" % (runfile_name(file), title(each.owner)))
    return found

def require_one_runtime(label, runtimes):
    """Fails if there are two. Code that was compiled for one would call the other.

    Args:
      label: What to call the target in a message.
      runtimes: Those that it links, as `runtimes_in` gives them.
    """
    for vendor in _STARTS:
        lines = [line for (its_vendor, _), line in runtimes.items() if its_vendor == vendor]
        if len(lines) > 1:
            fail("%s: it would link %d %s runtimes:\n%s%s" % (label, len(lines), vendor, "".join(lines), _REMEDY))

LinkedInfo = provider(
    doc = "What a C++ program has of its dependencies.",
    fields = {"device_code": "Their output group."},
)

def device_code_of(targets):
    groups = [each[OutputGroupInfo] for each in targets if OutputGroupInfo in each]
    return depset(transitive = [each.device_code for each in groups if hasattr(each, "device_code")])

def _program(target, ctx):
    deps = ctx.rule.attr.deps if ctx.rule.kind in ("cc_binary", "cc_test") else []
    require_one_runtime(title(target.label), runtimes_in([each[CcInfo] for each in deps if CcInfo in each]))
    return [LinkedInfo(device_code = device_code_of(deps))]

# For the program that a launcher wraps. Its rule tells nobody what it links.
linked_aspect = aspect(implementation = _program)
