"""Checks of `NAME.python` and `sys.executable`, for CI's rules_python and for today's."""

import json
import signal
from pathlib import Path

from support.bazel import Workspace
from support.commands import run
from support.libraries import build_library

PROBE = """
import ctypes, os, sys

def report():
    function = ctypes.CDLL("libcudart.so.13").which_copy
    function.restype = ctypes.c_char_p
    return [function().decode(), sys.executable, os.environ.get("OWN")]
"""

# Each child prints its report, after it has had its own child print one with no environment.
MAIN = """
import json, multiprocessing, os, subprocess, sys
import probe

SHOW = "import json, probe; print(json.dumps(probe.report()))"
NESTED = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {SHOW!r}], env={{}})"
BARE = open(probe.__file__).read() + "import json; print(json.dumps(report()))"
ENVIRONMENT = "import json, os; print(json.dumps(dict(os.environ)))"

def ask(*arguments, **options):
    return json.loads(subprocess.check_output([sys.executable, *arguments], cwd="/", **options))

if __name__ == "__main__":
    seen = {"itself": probe.report(), "inheriting": ask("-c", SHOW)}
    seen["empty"] = ask("-c", SHOW, env={})
    seen["grandchild"] = ask("-c", NESTED)
    seen["grandchild of empty"] = ask("-c", NESTED, env={})
    seen["other path"] = ask("-c", SHOW, env={**os.environ, "PYTHONPATH": "/nowhere"})
    for method in ("fork", "forkserver", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            seen[method] = pool.apply(probe.report)
    assert all(each == ["pinned", sys.executable, "target's"] for each in seen.values()), seen
    assert ask("-c", SHOW, env={"OWN": "parent's"})[2] == "parent's"
    for flag in ("-E", "-I", "-S"):
        for env in (None, {}):
            assert ask(flag, "-c", BARE, env=env) == seen["itself"], flag
            assert ask(flag, "-c", NESTED, env=env) == seen["itself"], flag
    assert ask("-I", "-c", SHOW) == seen["itself"]

    # As torch.compile starts its workers.
    given = {**os.environ, "PYTHONPATH": "/nowhere", "XLA_FLAGS": "--mine", "job.id": "7"}
    given |= {"TRITON_PTXAS_PATH": "/mine", "TRITON_CACHE_DIR": "/mine", "LC_CTYPE": "C.UTF-8"}
    given["BASH_FUNC_module%%"] = "() { :; }"
    del given["OWN"]
    for flags in ([], ["-I"]):
        got = ask(*flags, "-c", ENVIRONMENT, env=given)
        assert {name for name in {*got, *given} if got.get(name) != given.get(name)} == set(), got
    assert ask("-c", ENVIRONMENT, env={"job.id": "7"})["job.id"] == "7"

    first = {**os.environ, "PATH": os.path.dirname(sys.executable) + ":/usr/bin:/bin"}
    assert json.loads(subprocess.check_output(["python3", "-c", SHOW], env=first)) == seen["itself"]
    print("all pinned")
"""

BUILD = """
gpu_sdk(name = "sdk", srcs = glob(["lib/*"]))
py_library(name = "probe", srcs = ["library/probe.py"], imports = ["library"])
[
    rule(name = name, srcs = ["main.py"], main = "main.py", deps = [":probe"], sdks = [":sdk"],
         env = {"OWN": "target's"})
    for name, rule in {"main": gpu_py_binary, "test": gpu_py_test}.items()
]
gpu_release(name = "dist", binary = ":main")
"""

SHOW = "import json, probe; print(json.dumps(probe.report()))"


def write(workspace: Workspace) -> None:
    build_library(workspace.folder / "job/lib/libcudart.so.13", "pinned")
    workspace.package("job", BUILD, main_py=MAIN)
    workspace.write({"job/library/probe.py": PROBE})


def check_children(*command: object) -> None:
    assert run(command, inherit=False, cwd="/").stdout == "all pinned\n"


def check_it_behaves_as_python(*python: object) -> None:
    def start(*arguments: object, **options):
        return run([*python, *arguments], **({"inherit": False, "cwd": "/"} | options))

    copy, executable, own = json.loads(start("-c", SHOW).stdout)
    assert (copy, Path(executable).name, own) == ("pinned", "python", "target's")
    assert start("-", "a b", "", input="import sys; print(sys.argv)").stdout == "['-', 'a b', '']\n"
    assert start("-OO", "-c", "import sys; print(sys.flags.optimize)").stdout == "2\n"
    assert "42" in start("-qi", input="import probe\n6 * 7\n").stdout
    assert start("-m", "json.tool", input="[]").stdout == "[]\n"
    assert start("-c", "raise SystemExit(3)", fails=True).returncode == 3
    killed = start("-c", "import os; os.kill(os.getpid(), 15)", fails=True)
    assert killed.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)
