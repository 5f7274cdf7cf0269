"""`gpu_cc_library`."""

load("//launcher/rules/private:macros.bzl", "refuse", "with_sdk")
load("//launcher/rules/private/compile:library.bzl", _gpu_cc_library = "gpu_cc_library")

visibility("//...")

def gpu_cc_library(name, sdk = None, **kwargs):
    """A C++ library with device code, compiled by its SDK's nvcc or clang. It gives `CcInfo`.

    Args:
      name: The target's name.
      sdk: Such as `@cuda` or `@rocm`, or a `select()`.
      **kwargs: `srcs`, `device_srcs`, `archs`, `copts`, `host_copts`, `rdc`, `lto`, `device_linkopts`,
        `runtime`, and those of all rules. As for `cc_library`: `hdrs`, `textual_hdrs`, `deps`,
        `implementation_deps`, `defines`, `local_defines`, `includes`, `include_prefix`,
        `strip_include_prefix`, `linkopts`, `data` and `alwayslink`.
    """
    refuse("gpu_cc_library", name, kwargs, ["exec_sdk", "python_headers", "wheels"])
    _gpu_cc_library(**with_sdk(name, sdk, kwargs))
