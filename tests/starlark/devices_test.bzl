"""How much of Bazel's resource `gpu` a test claims."""

load("//launcher/rules/private/launch:devices.bzl", "share_of_machine")
load(":testing.bzl", "unit_test")

visibility("private")

def _tests_at_once(expect):
    for gpus, local_gpus, variables, at_once in [
        (1, 8, {}, 8),
        (2, 8, {"CUDA_VISIBLE_DEVICES": ""}, 4),
        (1, 8, {"CUDA_VISIBLE_DEVICES": "0, 2,5,"}, 3),
        (1, 8, {"GPU_RUNFILES_DEVICES": "0,1,2", "ROCR_VISIBLE_DEVICES": "1"}, 1),
        (1, 2, {"GPU_RUNFILES_TESTS_PER_DEVICE": "3"}, 6),
        (1, 2, {"GPU_RUNFILES_TESTS_PER_DEVICE": "two"}, 2),
        # It has to start, so that it can say that the machine has too few.
        (4, 2, {}, 1),
    ]:
        expect.equal(int(local_gpus / share_of_machine(gpus, local_gpus, variables)), at_once, str(variables))

devices_test = unit_test(_tests_at_once)
