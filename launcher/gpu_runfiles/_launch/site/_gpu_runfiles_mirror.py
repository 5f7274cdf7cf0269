"""Makes `sys.executable` for a Python that runs under `gpu-runfiles run`, which may be any.

Programs look for tools beside that file and in the folder above. So the stub lies in a mirror of
the interpreter's prefix, in which all else is a link.
"""

import os


def stub_for(python: str) -> str:
    """Returns "" for a program that only embeds Python, and where the cache can't be written."""
    interpreters = os.environ["_GPU_RUNFILES_INTERPRETERS"]
    programs, name = os.path.split(python or "")
    if not name.startswith("python"):
        return ""
    try:
        # A tool that is installed later changes the folder's date, and gets into a new mirror.
        mirror = f"{interpreters}/{os.stat(programs).st_mtime_ns:x}{python}"
        stub = f"{mirror}/{os.path.basename(programs)}/{name}"
        if not os.path.exists(stub):
            _make(stub, python, f"{interpreters}/stub")
    except OSError:
        return ""
    return stub


def _make(stub: str, python: str, unfinished_stub: str) -> None:
    """Other processes may be doing the same. The stub comes last, as the sign of a whole mirror."""
    programs, mirrored = os.path.dirname(python), os.path.dirname(stub)
    os.makedirs(mirrored, exist_ok=True)
    for name in os.listdir(os.path.dirname(programs)):
        _link(os.path.join(os.path.dirname(programs), name), f"{mirrored}/../{name}")
    real = os.path.realpath(python)
    for name in {*os.listdir(programs), "python3"} - {os.path.basename(stub)}:
        is_this_python = name == "python3" or os.path.realpath(f"{programs}/{name}") == real
        _link(stub if is_this_python else f"{programs}/{name}", f"{mirrored}/{name}")
    with open(unfinished_stub, "rb") as file:
        content = file.read() + os.fsencode(f"word={python}\0")
    draft = f"{stub}.{os.uname().nodename}.{os.getpid()}"
    with open(draft, "wb") as file:
        file.write(content)
    os.chmod(draft, 0o755)
    os.replace(draft, stub)


def _link(target: str, path: str) -> None:
    try:
        os.symlink(target, path)
    except FileExistsError:
        return
