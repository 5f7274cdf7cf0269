"""`gpu_cc_library`."""

load("//launcher/rules/private:macros.bzl", "refuse", "with_sdk")
load("//launcher/rules/private/compile:library.bzl", _gpu_cc_library = "gpu_cc_library")

visibility("//...")

def gpu_cc_library(name, sdk = None, **kwargs):
    """A C++ library with device code, compiled by nvcc or clang. It gives `CcInfo`.

    Args:
      name: The target's name.
      sdk: A whole SDK such as `@cuda` or `@rocm`, a `gpu_sdk`, or a `select()` of them. With none, NVIDIA's wheels
        among `wheels` are the SDK.
      **kwargs: The [attributes for compiling](#attributes-for-compiling), and those of all rules.
    """
    refuse("gpu_cc_library", name, kwargs, ["exec_sdk", "exec_wheels", "python_headers"])
    _gpu_cc_library(**with_sdk(name, sdk, kwargs))
