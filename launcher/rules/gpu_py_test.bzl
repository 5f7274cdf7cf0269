"""`gpu_py_test`."""

load("//launcher/rules/private:macros.bzl", "refuse")
load("//launcher/rules/private/launch:needs.bzl", "needs_of")
load("//launcher/rules/private/launch:python_targets.bzl", "declare_python")

visibility("//...")

def gpu_py_test(
        name,
        sdks = [],
        allow_host = [],
        gpus = 0,
        pytest = False,
        py_rule = None,
        gpu_archs = [],
        gpu_memory = "",
        **kwargs):
    """A `py_test` that runs on its SDKs.

    Args:
      name: The target's name.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      gpus: How many devices to [lease](tests.md), as a plain number, for the life of the test. It sees only those.
      pytest: Whether `srcs` are [plain pytest files](tests.md#pytest-and-machines-with-no-gpu). pytest has to be
        among `deps`.
      py_rule: As for `gpu_py_binary`.
      gpu_archs: It leases [only devices](tests.md#tests-that-need-a-certain-gpu) of these architectures, such as
        `["sm_90+", "gfx942"]`.
      gpu_memory: It leases only devices with at least this much memory, such as `"40G"` or `"7500M"`.
      **kwargs: All of `py_test`'s attributes, or of `py_rule`'s.
    """
    refuse("gpu_py_test", name, kwargs, ["binary"])
    needs = needs_of(name, gpus, gpu_archs, gpu_memory)
    declare_python(name, kwargs, sdks, allow_host, py_rule, is_test = True, needs = needs, pytest = pytest)
