"""`gpu_py_binary`."""

load("//launcher/rules/private:macros.bzl", "refuse")
load("//launcher/rules/private/launch:python_targets.bzl", "declare_python")

visibility("//...")

def gpu_py_binary(name, sdks = [], allow_host = [], py_rule = None, **kwargs):
    """A `py_binary` that runs on its SDKs.

    Args:
      name: The target's name.
      sdks: Locked SDKs such as `@cuda`, [groups](sources.md#per-library-groups) such as `@cuda//:cublas`,
        a `gpu_sdk`, or any target whose files are an SDK. GPU wheels and SDKs among its dependencies are used
        without being listed.
      allow_host: Patterns, such as `libnccl*`, for GPU libraries and compilers that may be the host's where no SDK
        has them.
      py_rule: The rule or macro to call [in place of
        rules_python's](frameworks.md#your-own-macro-or-other-python-rules).
      **kwargs: All of `py_binary`'s attributes, or of `py_rule`'s.
    """
    refuse("gpu_py_binary", name, kwargs, ["binary", "gpu_archs", "gpu_memory", "gpus", "pytest"])
    declare_python(name, kwargs, sdks, allow_host, py_rule)
