"""Starlark's side of cases.bzl. unit/test_shared_rules.py has Python's."""

load("//launcher/rules/private:names.bzl", "architectures_in", "is_gpu_library", "is_link_stub", "is_shared_library", "root_above")
load("//launcher/rules/private/packages:merge.bzl", "places")
load(":cases.bzl", "ARCHITECTURES", "GPU_LIBRARIES", "LINK_STUBS", "ROOTS", "SHARED_LIBRARIES", "WHEEL_ROOTS")
load(":testing.bzl", "unit_test")

visibility("private")

def _shared_cases(expect):
    for function, cases in [
        (architectures_in, ARCHITECTURES),
        (is_gpu_library, GPU_LIBRARIES),
        (is_link_stub, LINK_STUBS),
        (is_shared_library, SHARED_LIBRARIES),
        (root_above, ROOTS),
    ]:
        expect.equal({case: function(case) for case in cases}, cases)
    for files in WHEEL_ROOTS:
        expect.equal(places(files), {place: name for name in files for place in files[name]})

names_test = unit_test(_shared_cases)
