"""`gpu_test`."""

load("//launcher/rules/private:macros.bzl", "only_on_linux", "refuse")
load("//launcher/rules/private/launch:devices.bzl", "with_gpus")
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
    refuse("gpu_test", name, kwargs, ["binary", "deps", "py_rule", "pytest", "python_version", "srcs"])
    _gpu_test(name = name, binary = test, sdks = sdks, allow_host = allow_host, gpus = gpus, **with_gpus(name, gpus, only_on_linux(kwargs)))
