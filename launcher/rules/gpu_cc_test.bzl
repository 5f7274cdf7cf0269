"""`gpu_cc_test`."""

load("//launcher/rules/private:macros.bzl", "refuse")
load("//launcher/rules/private/compile:program.bzl", "declare_cc_program")
load(":gpu_test.bzl", "gpu_test")

visibility("//...")

def gpu_cc_test(name, sdk = None, **kwargs):
    """A test from C++ and device sources, which runs on its SDK.

    Args:
      name: The target's name.
      sdk: As for `gpu_cc_library`.
      **kwargs: What `gpu_cc_library` and `gpu_test` take, and `cc_binary`'s `additional_linker_inputs`,
        `dynamic_deps`, `linkstatic`, `malloc` and `stamp`.
    """
    of_other_rules = ["binary", "exec_sdk", "exec_wheels", "linkshared", "pytest", "python_headers", "test"]
    refuse("gpu_cc_test", name, kwargs, of_other_rules)
    program, rest = declare_cc_program(name, sdk, {"testonly": True} | kwargs)
    gpu_test(name, program, **rest)
