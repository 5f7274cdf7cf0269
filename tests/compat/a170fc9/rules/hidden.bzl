"""A rule of a user's own."""

def _hidden(ctx):
    inherited = [each[DefaultInfo].default_runfiles for each in ctx.attr.carries]
    return [DefaultInfo(runfiles = ctx.runfiles(ctx.files.carries).merge_all(inherited))]

hidden = rule(implementation = _hidden, attrs = {"carries": attr.label_list()})
