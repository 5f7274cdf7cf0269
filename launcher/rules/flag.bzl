"""A flag for `config_setting` to read. Skylib's would cost every user one more dependency."""

visibility("//...")

def _flag(_ctx):
    return []

bool_flag = rule(implementation = _flag, build_setting = config.bool(flag = True))
