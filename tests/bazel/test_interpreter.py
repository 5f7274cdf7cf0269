"""`NAME.python`, `sys.executable`, `exec` and debuggers."""

import json
import shutil
import subprocess

import pytest

from support import interpreters, release
from support.commands import clean_environment, refusal, run
from support.libraries import build_library
from support.probe import report

# It loads one library, waits for its input to end, and then tries all ways to get another.
LONG_JOB = """
import ctypes, subprocess, sys

LOAD = "import ctypes; print(ctypes.CDLL('libcublas.so.13'))"
ctypes.CDLL("libcudart.so.13")
print("started", flush=True)
sys.stdin.read()
for attempt in (
    lambda: exec(LOAD),
    lambda: subprocess.run(["python3", "-c", LOAD], stderr=1),
    lambda: subprocess.run([sys.executable, "-c", LOAD], env={}),
):
    try:
        attempt()
    except OSError as error:
        print(error, flush=True)
subprocess.run(["echo", "others still run"])
"""

LEASING = """
import os, subprocess, sys

SHOW = "import os; print(os.environ['CUDA_VISIBLE_DEVICES'])"
if sys.argv[1:] == ["child"]:
    exec(SHOW)
else:
    for command in ([sys.executable, "-c", SHOW], ["leasing/test", "child"]):
        assert subprocess.check_output(command, env={}, timeout=60) == b"77\\n"
"""


@pytest.fixture(scope="module", autouse=True)
def programs(workspace):
    interpreters.write(workspace)
    workspace.bazel("build", "//job:main", "//job:main.python")


def test_children_are_pinned_whatever_environment_they_get(workspace):
    interpreters.check_children(workspace.built("job/main"))
    workspace.bazel("test", "//job:test")


def test_the_interpreter_behaves_as_python(workspace, tmp_path):
    interpreters.check_it_behaves_as_python(workspace.built("job/main.python"))
    (tmp_path / "python").symlink_to(workspace.built("job/main.python"))
    run([tmp_path / "python", "-m", "venv", "--without-pip", tmp_path / "venv"])
    assert run([tmp_path / "venv/bin/python", "-c", "print(1)"]).stdout == "1\n"


def test_sys_executable_works_by_its_real_path_and_stops_without_its_files(workspace, tmp_path):
    (stub,) = workspace.built("job").glob("main.python.*/*/python")
    assert json.loads(run([stub, "-c", interpreters.SHOW], inherit=False).stdout)[0] == "pinned"
    assert "runfiles can't be found" in refusal([shutil.copy(stub, tmp_path), "-c", ""])


def test_exec_runs_any_command_in_the_programs_environment(workspace, probe):
    program, env = workspace.built("job/main"), {"GPU_RUNFILES_COMMAND": "exec"}
    assert report([program, probe, "libcudart.so"], env=env).answers == ["pinned"]
    assert run([program, "printenv", "OWN"], env=env).stdout == "target's\n"
    assert "Add a command" in refusal([program], env=env)
    assert "there is no executable 'absent'" in refusal([program, "absent"], env=env)


def test_a_child_of_a_test_has_its_devices_and_never_waits(workspace):
    build = """
    gpu_py_test(name = "test", srcs = ["test.py"], gpus = 1, env = {"GPU_RUNFILES_DEVICES": "77"})
    """
    workspace.package("leasing", build, test_py=LEASING)
    workspace.bazel("test", "//leasing:test")
    assert "leased" not in workspace.bazel("run", "//leasing:test.python", "--", "-V").stderr


def test_a_job_that_is_rebuilt_with_another_sdk_gets_nothing_of_it(workspace):
    def build(copy: str) -> None:
        for name in ("libcudart.so.13", "libcublas.so.13"):
            build_library(workspace.folder / "rebuilt/lib" / name, copy)
        workspace.bazel("build", "//rebuilt:main")

    rules = """
    gpu_sdk(name = "sdk", srcs = glob(["lib/*"]))
    gpu_py_binary(name = "main", srcs = ["main.py"], sdks = [":sdk"])
    """
    workspace.package("rebuilt", rules, main_py=LONG_JOB)
    build("first")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [workspace.built("rebuilt/main")], env=clean_environment(), **pipes
    ) as job:
        assert job.stdout.readline() == "started\n"
        build("other")
        said = job.communicate("")[0]
    assert "<CDLL" not in said
    assert said.count("refused libcublas.so.13: the SDK has changed since") == 2
    assert "main.python.until_sdk_changes/" in said
    assert said.endswith("others still run\n")


def test_a_release_has_the_interpreter(workspace, tmp_path):
    workspace.bazel("build", release.hermetic_python(workspace), "//job:dist.tar")
    unpacked = release.unpack(tmp_path / "release", workspace.built("job/dist.tar"))
    inside = [*release.inside(release.bare_root(tmp_path / "root", "libcudart.so.13"), unpacked)]
    inside += ["--tmpfs", "/tmp", "--tmpfs", "/dev/shm"]
    interpreters.check_it_behaves_as_python(*inside, f"{release.RELEASE}/main.python")
    interpreters.check_children(*inside, f"{release.RELEASE}/main")
