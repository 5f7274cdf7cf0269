"""Declares a test from one function, with less ceremony than Skylib asks for."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts", "unittest")

visibility("private")

def _expect(env):
    return struct(
        equal = lambda actual, expected, case = None: asserts.equals(env, expected, actual, case),
        true = lambda condition, case = None: asserts.true(env, condition, str(case)),
    )

def unit_test(body):
    """Returns a test rule that calls `body(expect)`."""

    def _test(ctx):
        env = unittest.begin(ctx)
        body(_expect(env))
        return unittest.end(env)

    return unittest.make(_test)

def analysis_test(body, **options):
    """Returns a test rule that calls `body(expect, target, actions)` on its `target_under_test`."""

    def _test(ctx):
        env = analysistest.begin(ctx)
        body(_expect(env), analysistest.target_under_test(env), analysistest.target_actions(env))
        return analysistest.end(env)

    return analysistest.make(_test, **options)

def _failure_test(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, ctx.attr.message)
    return analysistest.end(env)

failure_test = analysistest.make(_failure_test, expect_failure = True, attrs = {"message": attr.string(mandatory = True)})
