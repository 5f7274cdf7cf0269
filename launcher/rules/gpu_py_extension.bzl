"""`gpu_py_extension`."""

load("@rules_cc//cc:cc_binary.bzl", "cc_binary")
load("@rules_python//python:defs.bzl", "py_library")
load("//launcher/rules/compile:library.bzl", "OBJECTS", "extension_objects")
load(":macros.bzl", "only_on_linux", "refuse")

visibility("//...")

_PYTHON_HEADERS = Label("@rules_python//python/cc:current_py_cc_headers")
_OF_EVERY_TARGET = ("compatible_with", "restricted_to", "tags", "target_compatible_with", "testonly")
_OF_LINKING = ("exec_compatible_with", "exec_properties", "features")
_OF_THE_LIBRARY = ("deprecation", "visibility")

def _importer(ctx):
    ctx.actions.expand_template(template = ctx.file._template, output = ctx.outputs.out, substitutions = {})

extension_importer = rule(
    implementation = _importer,
    attrs = {
        "out": attr.output(mandatory = True),
        "_template": attr.label(default = "//launcher/rules/compile:import.py.tpl", allow_single_file = True),
    },
)

def gpu_py_extension(name, sdk = None, wheels = [], python_headers = None, **kwargs):
    """A Python extension module with device code, `NAME.so`. It gives `PyInfo`.

    Args:
      name: The target's name, and the module's.
      sdk: As for `gpu_cc_library`. With none, NVIDIA's wheels among `wheels` are the SDK.
      wheels: Python targets whose headers, libraries and tools the build uses. Users don't get them.
      python_headers: A `cc_library` with Python.h. The default is the Python toolchain's.
      **kwargs: What `gpu_cc_library` takes. Python targets in `deps` are passed on to its users.
    """
    refuse("gpu_py_extension", name, kwargs, ["exec_sdk", "exec_wheels"])
    module = name.rpartition("/")[2]
    if not module.replace("_", "a").isalnum() or module[0].isdigit():
        fail("%s: Python can't import a module of this name. Use letters, digits and _." % name)
    given = only_on_linux({key: value for key, value in kwargs.items() if value != None})

    def among(keys):
        return {key: value for key, value in given.items() if key in keys}

    private = among(_OF_EVERY_TARGET) | {"tags": depset(list(given.get("tags", [])) + ["manual"]).to_list(), "visibility": ["//visibility:private"]}
    extension_objects(
        name = name + OBJECTS,
        sdk = sdk,
        exec_sdk = sdk,
        wheels = wheels,
        exec_wheels = wheels if sdk == None else [],
        python_headers = python_headers or _PYTHON_HEADERS,
        **({key: value for key, value in given.items() if key not in _OF_THE_LIBRARY} | private | {"alwayslink": True})
    )
    cc_binary(name = name + ".so", deps = [name + OBJECTS], linkshared = True, linkstatic = True, **(among(_OF_LINKING) | private | among(["visibility"])))
    importer = "%s.import/%s.py" % (name, module)
    extension_importer(name = name + "_importer", out = importer, **private)
    py_library(name = name, srcs = [importer], data = [name + ".so"], imports = [name + ".import"], **among(("deps",) + _OF_EVERY_TARGET + _OF_THE_LIBRARY))
