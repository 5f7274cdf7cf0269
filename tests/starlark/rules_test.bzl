"""What the rules give and read. Nothing is built, so the files named here need not exist."""

load("@rules_python//python:defs.bzl", "py_binary")
load("//:defs.bzl", "gpu_py_binary", "gpu_py_test", "gpu_release")
load(":testing.bzl", "analysis_test", "failure_test")

visibility("private")

def _stubs_are_not_among_the_runfiles(expect, target, _actions):
    names = [file.basename for file in target[DefaultInfo].default_runfiles.files.to_list()]
    expect.true("libcudart.so.13" in names)
    expect.true("libcuda.so" not in names)

def _editing_a_source_does_not_plan_again(expect, _target, actions):
    (plan,) = [action for action in actions if action.mnemonic == "GpuPlan"]
    expect.true("program.py" not in [file.basename for file in plan.inputs.to_list()])

stubs_test = analysis_test(_stubs_are_not_among_the_runfiles)
plan_inputs_test = analysis_test(_editing_a_source_does_not_plan_again)

def rules_tests(name):
    """Declares the tests and their subjects.

    Args:
      name: Starts the name of each test.
    """
    native.filegroup(name = "tree", srcs = ["sdk/lib/libcudart.so.13", "sdk/lib/stubs/libcuda.so"], tags = ["manual"])
    gpu_py_binary(name = "program", srcs = ["program.py"], sdks = [":tree"], tags = ["manual"])
    stubs_test(name = name + "_stubs", target_under_test = ":program")
    plan_inputs_test(name = name + "_plan_inputs", target_under_test = ":program_gpu_plan")

    gpu_py_test(name = "no_tests", srcs = ["conftest.py"], pytest = True, tags = ["manual"])
    gpu_py_test(name = "other_main", srcs = ["a.py"], main = "b.py", pytest = True, tags = ["manual"])
    py_binary(name = "plain", srcs = ["plain.py"], tags = ["manual"])
    gpu_release(name = "not_launched", binary = ":plain", tags = ["manual"])
    for subject, message in {
        "no_tests_gpu_entry.py": "needs a file of tests in srcs",
        "not_launched": "is not a gpu_py_binary or gpu_binary",
        "other_main_gpu_entry.py": 'main = "b.py" must name one of srcs',
    }.items():
        failure_test(name = "%s_%s" % (name, subject), target_under_test = subject, message = message)
