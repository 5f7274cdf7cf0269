"""`gpu_kernel`."""

load("//launcher/rules/private:macros.bzl", "refuse", "with_sdk")
load("//launcher/rules/private/compile:kernel.bzl", _gpu_kernel = "gpu_kernel")

visibility("//...")

def gpu_kernel(name, src, sdk = None, format = "fatbin", **kwargs):
    """Compiles device code alone to `NAME.FORMAT`.

    Args:
      name: The target's name.
      src: A `.cu` or `.hip` file.
      sdk: As for `gpu_cc_library`.
      format: `fatbin` for a CUDA fat binary or a HIP offload bundle. For one architecture, `ptx`, `cubin` or `hsaco`.
      **kwargs: `archs`, `supported_archs`, `cuda_compiler`, `hdrs`, `deps` and `wheels` for their headers,
        `copts`, `host_copts`, `defines`, `local_defines`, `includes`, and the attributes that all rules have.
    """
    refuse("gpu_kernel", name, kwargs, ["exec_sdk", "exec_wheels", "out"])
    format = format.strip().lower() if type(format) == "string" else format
    if format not in ("cubin", "fatbin", "hsaco", "ptx"):
        message = "%s: format is %r. It takes \"fatbin\", \"ptx\", \"cubin\" or \"hsaco\", and no select()."
        fail(message % (name, format))
    _gpu_kernel(src = src, out = name + "." + format, **with_sdk(name, sdk, kwargs))
