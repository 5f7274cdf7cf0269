"""`gpu_py_binary`."""

load("@rules_python//python:defs.bzl", "py_binary")
load("//launcher/rules/private:macros.bzl", "refuse", "wrap_python")
load("//launcher/rules/private/launch:wrapper.bzl", _gpu_binary = "gpu_binary")

visibility("//...")

def gpu_py_binary(name, sdks = [], allow_host = [], **kwargs):
    """A `py_binary` that runs on its SDKs.

    Args:
      name: The target's name.
      sdks: SDKs such as `@cuda`, or any targets whose files are an SDK. They beat wheels.
      allow_host: Patterns for GPU libraries that may be the host's where no SDK has them.
      **kwargs: All of `py_binary`'s attributes.
    """
    refuse("gpu_py_binary", name, kwargs, ["gpus", "pytest"])
    wrap_python(py_binary, _gpu_binary, name, kwargs, sdks, allow_host)
