"""`gpu_kernel`."""

load("//launcher/rules/private:macros.bzl", "refuse", "with_sdk")
load("//launcher/rules/private/compile:kernel.bzl", _gpu_kernel = "gpu_kernel")

visibility("//...")

def gpu_kernel(name, src, sdk = None, **kwargs):
    """Compiles device code alone to `NAME.fatbin`, a CUDA fat binary or a HIP offload bundle.

    Args:
      name: The target's name.
      src: A `.cu` or `.hip` file.
      sdk: As for `gpu_cc_library`.
      **kwargs: `archs`, `hdrs`, `deps` for their headers, `copts`, `host_copts`, `defines`,
        `local_defines`, `includes`, and the attributes that all rules have.
    """
    refuse("gpu_kernel", name, kwargs, ["exec_sdk", "out", "wheels"])
    _gpu_kernel(src = src, out = name + ".fatbin", **with_sdk(name, sdk, kwargs))
