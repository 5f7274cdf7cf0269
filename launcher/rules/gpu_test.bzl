"""`gpu_test`."""

load("//launcher/rules/private:macros.bzl", "refuse", "wrap")
load("//launcher/rules/private/launch:wrapper.bzl", _gpu_test = "gpu_test")

visibility("//...")

def gpu_test(name, test, sdks = [], allow_host = [], gpus = 0, **kwargs):
    """Runs any test on SDKs.

    Args:
      name: The target's name.
      test: The test, usually tagged `manual`. Its `env` and `env_inherit` are kept.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      gpus: As for `gpu_py_test`.
      **kwargs: `data`, `env`, `env_inherit` and the attributes that all tests have.
    """
    refuse("gpu_test", name, kwargs, ["binary", "deps", "pytest", "python_version", "srcs", "location_only"])
    wrap(_gpu_test, dict(kwargs, name = name, binary = test, sdks = sdks, allow_host = allow_host), gpus)
