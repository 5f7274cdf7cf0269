"""`gpu_binary`."""

load("//launcher/rules/private:macros.bzl", "only_on_linux", "refuse")
load("//launcher/rules/private/launch:wrapper.bzl", _gpu_binary = "gpu_binary")

visibility("//...")

def gpu_binary(name, binary, sdks = [], allow_host = [], **kwargs):
    """Runs any executable on SDKs.

    Args:
      name: The target's name.
      binary: The executable. Its `env` is kept.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      **kwargs: `args`, `data`, `env` and the attributes that all rules have.
    """
    of_other_rules = ["deps", "gpu_archs", "gpu_memory", "gpus", "py_rule", "pytest", "python_version", "srcs"]
    refuse("gpu_binary", name, kwargs, of_other_rules)
    _gpu_binary(name = name, binary = binary, sdks = sdks, allow_host = allow_host, **only_on_linux(kwargs))
