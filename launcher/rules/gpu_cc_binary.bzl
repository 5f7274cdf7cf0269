"""`gpu_cc_binary`."""

load("//launcher/rules/private:macros.bzl", "refuse")
load("//launcher/rules/private/compile:program.bzl", "declare_cc_program")
load(":gpu_binary.bzl", "gpu_binary")

visibility("//...")

def gpu_cc_binary(name, sdk = None, **kwargs):
    """A program from C++ and device sources, which runs on its SDK.

    Args:
      name: The target's name.
      sdk: As for `gpu_cc_library`.
      **kwargs: What `gpu_cc_library` and `gpu_binary` take, and `cc_binary`'s `additional_linker_inputs`,
        `dynamic_deps`, `linkstatic`, `malloc` and `stamp`.
    """
    of_tests = ["gpu_archs", "gpu_memory", "gpus", "pytest", "test"]
    of_other_rules = ["binary", "exec_sdk", "exec_wheels", "linkshared", "python_headers"]
    refuse("gpu_cc_binary", name, kwargs, of_other_rules + of_tests)
    program, rest = declare_cc_program(name, sdk, kwargs)
    gpu_binary(name, program, **rest)
