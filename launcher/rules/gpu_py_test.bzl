"""`gpu_py_test`."""

load("//launcher/rules/private:macros.bzl", "refuse")
load("//launcher/rules/private/launch:python_targets.bzl", "declare_python")

visibility("//...")

def gpu_py_test(name, sdks = [], allow_host = [], gpus = 0, pytest = False, py_rule = None, **kwargs):
    """A `py_test` that runs on its SDKs.

    Args:
      name: The target's name.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      gpus: How many devices to [lease](tests.md), as a plain number, for the life of the test. It sees only those.
      pytest: Whether `srcs` are [plain pytest files](tests.md#pytest-and-machines-with-no-gpu). pytest has to be among `deps`.
      py_rule: As for `gpu_py_binary`.
      **kwargs: All of `py_test`'s attributes, or of `py_rule`'s.
    """
    refuse("gpu_py_test", name, kwargs, ["binary"])
    declare_python(name, kwargs, sdks, allow_host, py_rule, is_test = True, gpus = gpus, pytest = pytest)
