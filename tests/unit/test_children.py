"""`sys.executable` under `gpu-runfiles run`. tests/support/interpreters.py has a Bazel target's."""

import json
import subprocess
import zipapp
from pathlib import Path

import pytest

from support.commands import refusal, run
from support.libraries import build_library, write_files
from support.probe import launcher

WHICH_COPY = """
import ctypes
function = ctypes.CDLL("libcudart.so.13").which_copy
function.restype = ctypes.c_char_p
print(function().decode())
"""

#: Runs its arguments on `sys.executable`, with an empty environment.
PARENT = "import subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]], env={}, check=1)"

DESCRIBE = """
import sys
flags = [getattr(sys.flags, name) for name in ("isolated", "no_site", "optimize", "verbose")]
print(__name__, globals().get("__file__"), sys.argv, sys.path, sys.warnoptions, sys._xoptions)
print(flags, [name for name in globals() if not name.startswith("__")])
"""


@pytest.fixture(scope="module")
def start(cli, tmp_path_factory) -> list[object]:
    sdk = tmp_path_factory.mktemp("sdk")
    build_library(sdk / "lib/libcudart.so.13", "pinned")
    return launcher(cli, sdk)


@pytest.mark.parametrize("flags", [[], ["-S"], ["-I"], ["-sE"]], ids=str)
def test_a_child_with_an_empty_environment_is_pinned(start, python, flags):
    grandchild = [*flags, "-c", PARENT, *flags, "-c", WHICH_COPY]
    assert run([*start, python, *flags, "-c", PARENT, *grandchild]).stdout == "pinned\n"


def test_so_it_is_where_the_cache_cannot_be_written(start, python, tmp_path):
    env = {"XDG_CACHE_HOME": "/proc/nothing", "TMPDIR": tmp_path}
    assert run([*start, python, "-c", PARENT, "-c", WHICH_COPY], env=env).stdout == "pinned\n"


@pytest.mark.parametrize("flags", [[], ["-I"]], ids=str)
def test_a_child_gets_what_its_parent_gave_it(start, python, flags):
    parent = f"""if True:
        import json, os, subprocess, sys
        given = os.environ | {{"XLA_FLAGS": "--mine", "TRITON_PTXAS_PATH": "/mine", "job.id": "7"}}
        given |= {{"PYTHONPATH": "/mine", "LC_CTYPE": "C.UTF-8"}}
        del given["CUDA_PATH"]
        show = "import json, os; print(json.dumps(dict(os.environ)))"
        got = subprocess.check_output([sys.executable, *{flags}, "-c", show], env=given)
        print(json.dumps([given, json.loads(got)]))
    """
    given, got = json.loads(run([*start, python, "-c", parent]).stdout)
    assert got == given


def test_all_that_lies_beside_the_interpreter_is_beside_sys_executable(start, python):
    code = "import json, sys; print(json.dumps([sys.executable, sys.prefix]))"
    executable, prefix = map(Path, json.loads(run([*start, python, "-c", code]).stdout))
    assert prefix == python.parents[1]
    assert executable.with_name("gpu-runfiles").samefile(python.with_name("gpu-runfiles"))
    assert (executable.parents[1] / "lib").samefile(prefix / "lib")
    on_path = {"PATH": executable.parent}
    assert run(["python3", "-c", WHICH_COPY], env=on_path, inherit=False).stdout == "pinned\n"


def test_a_script_may_name_sys_executable_in_its_first_line(start, python, tmp_path):
    executable = run([*start, python, "-c", "import sys; print(sys.executable)"]).stdout.strip()
    (tmp_path / "python").symlink_to(executable)  # The kernel takes only 255 characters.
    script = write_files(tmp_path, {"script": f"#!{tmp_path}/python\n{WHICH_COPY}"}) / "script"
    script.chmod(0o755)
    assert run([script], inherit=False).stdout == "pinned\n"


def test_a_stub_that_has_lost_its_settings_stops(python):
    (blank,) = python.parents[1].glob("lib/*/site-packages/gpu_runfiles/stub")
    assert "can't read the settings at its own end" in refusal([blank])


@pytest.mark.parametrize(
    "arguments",
    [
        ["-I", "-c", DESCRIBE, "a", "-I"],
        [f"-SOc{DESCRIBE}", "a"],
        ["-W", "error", "-Xutf8", "--check-hash-based-pycs", "never", "-E", "it/show.py", "-c"],
        ["-S", "--", "it/show.py"],
        ["-Sm", "it.show", "a"],
        ["-I", "-", "a"],
        ["-S"],
        ["-I", "it.pyz", "a"],
        ["-S", "it.pyz"],
        ["-I", "it"],
        ["-S", "it/no_ending"],
        ["-IV"],
        ["-I", "-c"],
        ["-I", "-c", "raise SystemExit(3)"],
        ["-I", "absent.py"],
    ],
    ids=lambda arguments: " ".join(arguments).replace(DESCRIBE, "CODE"),
)
def test_an_isolated_python_runs_what_it_would_with_no_launcher(start, python, tmp_path, arguments):
    write_files(tmp_path / "it", dict.fromkeys(["show.py", "__main__.py", "no_ending"], DESCRIBE))
    zipapp.create_archive(tmp_path / "it")

    def outcome(*before: object) -> tuple[int, str]:
        ended: subprocess.CompletedProcess[str] = run(
            [*before, python, *arguments], input=DESCRIBE, cwd=tmp_path, fails=None
        )
        return ended.returncode, ended.stdout

    assert outcome(*start) == outcome()
