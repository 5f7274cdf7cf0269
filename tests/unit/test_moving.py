"""A job whose processes reach another machine, or outlive a change of their SDK."""

import shlex
import shutil
from pathlib import Path

import pytest

from support.commands import refusal, run
from support.fake_driver import build_compat_driver, in_mount_namespace
from support.libraries import build_library, write_files
from support.probe import environment_of, launcher, report

WELL_KNOWN = "/usr/local/nvidia/lib64"


@pytest.fixture
def sdk(tmp_path) -> Path:
    for name in ("libcudart.so.13", "libcublas.so.13"):
        build_library(tmp_path / "sdk/lib" / name, "first")
    return tmp_path / "sdk"


def on_node(driver: Path | None = None, script: str = "true") -> list[object]:
    """The words before a command for it to run on another machine, with a copy of the environment.

    They run with no loader, as a scheduler's daemon does.
    """
    mounts = "mount -t tmpfs none /usr/local"
    if driver:
        mounts += f" && mkdir -p {WELL_KNOWN} && cp -a {driver}/* {WELL_KNOWN}"
    *_, shell, option, text, name = in_mount_namespace(f"hostname node && {mounts} && {script}")
    text = text.replace('exec "$@"', 'LD_AUDIT=$AUDIT exec "$@"')
    hide = 'AUDIT=$LD_AUDIT; export AUDIT; unset LD_AUDIT; exec "$@"'
    return ["sh", "-c", hide, "sh", "unshare", "-rmu", shell, option, text, name]


@pytest.mark.parametrize("login_has_one", [False, True])
def test_a_node_uses_its_own_driver(cli, sdk, probe, tmp_path, login_has_one):
    build_library(tmp_path / "node/libcuda.so.1", "node's")
    login = build_library(tmp_path / "login/libcuda.so.1", "login's").parent
    env = {"LD_LIBRARY_PATH": login} if login_has_one else {}
    there = [*launcher(cli, sdk), *on_node(tmp_path / "node", f"mount -t tmpfs none {login}")]
    assert report([*there, probe, "libcuda.so.1", "libcudart.so"], env=env).answers == [
        *("node's", "first")
    ]
    assert environment_of(there, env=env)["TRITON_LIBCUDA_PATH"] == WELL_KNOWN


@pytest.mark.parametrize(
    ("login", "node", "expected"), [("535", "595", "595"), ("595", "535", "compat")]
)
def test_a_node_chooses_its_own_compatibility_driver(
    cli, sdk, probe, tmp_path, login, node, expected
):
    build_compat_driver(sdk / "compat", "575.57.08")
    for branch in (login, node):
        name = f"libcuda.so.{branch}.1.1"
        build_library(tmp_path / branch / name, branch, links=["libcuda.so.1"])
    hide = f"mount -t tmpfs none {tmp_path / login}"
    there = [*launcher(cli, sdk), *on_node(tmp_path / node, hide)]
    env = {"GPU_RUNFILES_COMPAT": "1", "LD_LIBRARY_PATH": tmp_path / login}
    assert report([*there, probe, "libcuda.so.1"], env=env).answers == [expected]


def test_a_moved_script_keeps_its_arguments_input_and_process(cli, sdk, tmp_path):
    script = write_files(tmp_path, {"job": '#!/bin/sh -e\ncat; echo "$0|$1|$2|$$"'}) / "job"
    script.chmod(0o755)
    numbered = on_node(script="echo $$")
    said = run([*launcher(cli, sdk), *numbered, script, "a b", ""], input="in\n").stdout
    number, text, own = said.splitlines()
    assert (text, own) == ("in", f"{script}|a b||{number}")


def test_a_rank_gets_what_its_parent_gave_it(cli, sdk, tmp_path):
    build_library(tmp_path / "node/libcuda.so.1", "node's")
    given = {"XLA_FLAGS": "--mine", "TRITON_PTXAS_PATH": "/mine", "TRITON_LIBCUDA_PATH": "/mine"}
    parent = ["env", "-u", "CUDA_PATH", *(f"{name}={value}" for name, value in given.items())]
    got = environment_of([*launcher(cli, sdk), *parent, *on_node(tmp_path / "node")])
    assert {name: got.get(name) for name in (*given, "CUDA_PATH")} == given | {"CUDA_PATH": None}


def test_the_programs_folder_and_variables_do_not_disturb_the_launcher(cli, sdk, probe, tmp_path):
    write_files(tmp_path / "work", {f"{name}.py": "1 / 0" for name in ("signal", "typing")})
    script = f"cd {tmp_path}/work && export PYTHONHOME=/nowhere PYTHONPATH=."
    there = [*launcher(cli, sdk), *on_node(script=script)]
    assert report([*there, probe, "libcudart.so"]).answers == ["first"]


def test_a_program_that_has_no_path_is_launched_too(cli, python, sdk, tmp_path):
    from_memory = """if True:
        import os, sys
        program = os.memfd_create("program")
        os.write(program, open("/bin/ls", "rb").read())
        os.execve(program, ["ls", "/proc/self/fd"], {**os.environ, "LD_AUDIT": os.environ["AUDIT"]})
    """
    *before, text, name = on_node()
    there = [*launcher(cli, sdk), *before, text.replace("LD_AUDIT=$AUDIT ", ""), name]
    # The last descriptor is that of the listing.
    assert run([*there, python, "-I", "-c", from_memory]).stdout.split() == ["0", "1", "2", "3"]


def test_a_node_with_another_sdk_or_none_stops(cli, python, sdk, probe, tmp_path):
    other = build_library(tmp_path / "other/lib/libcudart.so.13", "other").parents[1]
    for script, message in {
        f"mount --bind {other} {sdk}": "the SDK on node is not the one that this job began with",
        f"mount -t tmpfs none {sdk}": "there is no CUDA or ROCm library in",
        f"mount -t tmpfs none {python.parent}": "this machine lacks the launcher",
    }.items():
        assert message in refusal([*launcher(cli, sdk), *on_node(script=script), probe])


def test_a_library_that_is_replaced_during_a_job_is_refused(cli, sdk, probe, tmp_path):
    newer = build_library(tmp_path / "libcublas.so.13", "newer")
    assert newer.stat().st_size == (sdk / "lib/libcublas.so.13").stat().st_size
    script = f"cp {newer} {sdk}/lib; {probe} libcudart.so libcublas.so"
    kept, replaced = report([*launcher(cli, sdk), "sh", "-c", script]).answers
    assert kept == "first"
    assert "refused libcublas.so: the SDK has changed since" in replaced


def test_exec_is_what_run_does_anyway(cli, sdk, probe):
    env = {"GPU_RUNFILES_COMMAND": " Exec"}
    assert report([*launcher(cli, sdk), probe, "libcudart.so"], env=env).answers == ["first"]
    assert "GPU_RUNFILES_COMMAND" not in environment_of(launcher(cli, sdk), env=env)


def test_run_under_goes_before_the_program_and_not_its_children(cli, sdk):
    got = environment_of(launcher(cli, sdk), env={"GPU_RUNFILES_RUN_UNDER": "env 'UNDER=a b'"})
    assert (got["UNDER"], "GPU_RUNFILES_RUN_UNDER" in got) == ("a b", False)


@pytest.mark.parametrize(
    ("words", "message"), [("gdb '", "No closing quotation"), ("gbd", "no executable 'gbd'")]
)
def test_bad_words_to_run_under_are_explained(cli, sdk, words, message):
    assert message in refusal([*launcher(cli, sdk), "true"], env={"GPU_RUNFILES_RUN_UNDER": words})


def test_mpis_agent_launches_the_users_own(cli, sdk, probe, tmp_path):
    odd = Path(shutil.copytree(sdk, tmp_path / "an $odd 'name"))
    given = {"OMPI_MCA_orte_launch_agent": shlex.join([str(probe), "libcudart.so"])}
    nested = [*launcher(cli, sdk), *launcher(cli, odd)]
    agent = environment_of(nested, env=given)["OMPI_MCA_orte_launch_agent"]
    seen = report(["/bin/sh", "-c", agent], inherit=False, env={"HOME": tmp_path})
    assert odd / "lib/libcudart.so.13" in seen.mapped


@pytest.mark.parametrize("can_write_there", [True, False])
def test_a_node_makes_the_root_that_compilers_read(cli, sdk, tmp_path, can_write_there):
    write_files(sdk, {"include/cuda.h": "pinned"})
    caches = tmp_path / "local"
    caches.mkdir()
    empty = f"mount -t tmpfs {'' if can_write_there else '-o ro'} none {caches}"
    there = [*launcher(cli, sdk), *on_node(script=empty)]
    script = 'cat "$CUDA_HOME/include/cuda.h"; echo " $CUDA_HOME"'
    header, home = run([*there, "sh", "-c", script], env={"XDG_CACHE_HOME": caches}).stdout.split()
    assert (header, home.startswith(str(caches))) == ("pinned", can_write_there)
