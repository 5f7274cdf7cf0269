"""What a launched program and its children start with, and when they don't start at all."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from gpu_runfiles._formats import table
from support.commands import refusal, run
from support.libraries import build_library, write_files
from support.probe import environment_of, launcher, report, with_original_roots


@pytest.fixture(scope="module")
def sdk(tmp_path_factory) -> Path:
    root = tmp_path_factory.mktemp("sdk") / "with space:and colon"
    build_library(root / "lib/libcudart.so.13", "pinned")
    return write_files(root, {"bin/ptxas": ""})


@pytest.fixture
def start(cli, sdk) -> list[object]:
    return launcher(cli, sdk)


def moved_package(python: Path, sdk: Path, folder: Path) -> tuple[list[object], Path]:
    """Copies the package to `folder`. Returns the words that launch from there, and the loader."""
    (package,) = python.parents[1].glob("lib/*/site-packages/gpu_runfiles")
    shutil.copytree(package, folder / "gpu_runfiles")
    main = f"import sys; sys.path.insert(0, {str(folder)!r})"
    main += "; from gpu_runfiles._commands import cli; cli.main()"
    return [
        python,
        "-c",
        main,
        "run",
        "--sdk",
        sdk,
        "--",
    ], folder / "gpu_runfiles/libgpu_runfiles.so"


def test_arguments_streams_directory_and_status_are_the_programs(start, tmp_path):
    script = 'printf "[%s]" "$@"; pwd; cat >&2; exit 42'
    arguments = ["", "a b", "--", "--sdk", "*", "é"]
    command = [*start, "sh", "-c", script, "sh", *arguments]
    result = run(command, fails=True, input="input", cwd=tmp_path, env={"TMPDIR": tmp_path})
    assert result.stdout == "".join(f"[{word}]" for word in arguments) + f"{tmp_path}\n"
    assert (result.stderr, result.returncode) == ("input", 42)
    assert not list(tmp_path.iterdir())


def test_the_program_replaces_the_launcher(start):
    command = [*map(str, start), "sh", "-c", "echo $$; kill -TERM $$"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.read()) == process.pid
    assert process.returncode == -signal.SIGTERM


@pytest.mark.parametrize("ignored", [[], [signal.SIGHUP, signal.SIGINT], [signal.SIGCHLD]])
def test_signal_dispositions_are_the_programs(start, ignored):
    def ignore():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)

    show = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
    assert run([*start, *show], preexec_fn=ignore).stdout == run(show, preexec_fn=ignore).stdout


def test_no_descriptor_is_left_open(start):
    assert run([*start, "ls", "/proc/self/fd"]).stdout == run(["ls", "/proc/self/fd"]).stdout


@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}, {"LANG": "C.UTF-8"}])
def test_the_environment_gains_only_the_loader_and_the_exports(start, locale):
    given = {"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": "/nowhere", "EMPTY": "", **locale}
    got = environment_of(start, env=given, inherit=False)
    ptxas, _, got["PATH"] = got["PATH"].partition(":")
    assert os.listdir(ptxas) == ["ptxas"]
    assert given.items() <= got.items()
    # Only a machine with a driver gets the last.
    added = got.keys() - given - {"TRITON_LIBCUDA_PATH"}
    assert {name for name in added if not name.startswith("_GPU_RUNFILES_")} == {
        *("LD_AUDIT", "GLIBC_TUNABLES", "PYTHONPATH"),
        *("OMPI_MCA_orte_launch_agent", "PRTE_MCA_prte_launch_agent"),
        *("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "XLA_FLAGS"),
    }


@pytest.mark.parametrize(
    "tunables",
    ["glibc.malloc.arena_max=2", "glibc.rtld.optional_static_tls=131072:glibc.malloc.arena_max=2"],
)
def test_the_users_tunables_stay(start, tunables):
    got = environment_of(start, env={"GLIBC_TUNABLES": tunables})["GLIBC_TUNABLES"]
    assert set(tunables.split(":")) <= set(got.split(":"))
    assert got.count("optional_static_tls") == 1


def test_a_script_starts_with_a_preloaded_library_that_has_static_tls(start, probe, tmp_path):
    code = """__thread char room[100000] __attribute__((tls_model("initial-exec")));
        char *use(void) { return room; }"""
    library = build_library(tmp_path / "liballocator.so", "allocator", code=code)
    script = write_files(tmp_path, {"script": f"#!/bin/sh\n{probe} libcudart.so global"}) / "script"
    script.chmod(0o755)
    assert report([*start, script], env={"LD_PRELOAD": library}).answers == ["pinned", "allocator"]


def test_another_audit_module_stays_and_does_not_have_the_last_word(start, probe, tmp_path):
    decoy = build_library(tmp_path / "libcudart.so.13", "host")
    code = f"""#include <string.h>
        unsigned la_version(unsigned version) {{ return version; }}
        const char *la_objsearch(const char *name, void *cookie, unsigned stage) {{
          return strcmp(name, "alias") ? name : "{decoy}";
        }}"""
    module = build_library(tmp_path / "module.so", "module", code=code)
    assert report([*start, probe, "alias"], env={"LD_AUDIT": module}).answers == ["pinned"]


@pytest.mark.parametrize("damage", ["missing", "empty", "text", "truncated", "another library"])
def test_a_broken_loader_stops_the_launch(python, sdk, tmp_path, damage):
    start, loader = moved_package(python, sdk, tmp_path)
    if damage == "missing":
        loader.unlink()
    elif damage == "another library":
        build_library(loader, "other", flags=["-nostdlib"])
    else:
        contents = {"empty": b"", "text": b"text" * 99, "truncated": loader.read_bytes()[:5000]}
        loader.write_bytes(contents[damage])
    assert str(loader) in refusal([*start, "touch", tmp_path / "started"])
    assert not (tmp_path / "started").exists()


def test_the_loaders_path_may_hold_a_space(python, sdk, probe, tmp_path):
    start, loader = moved_package(python, sdk, tmp_path / "a b")
    got = report([*start, probe, "libcudart.so"])
    assert got.answers == ["pinned"]
    assert loader in got.mapped


@pytest.mark.parametrize(("folder", "reason"), [("a:b", "colon"), ("x" * 250, "bytes long")])
def test_a_path_that_ld_so_cannot_take_is_explained(python, sdk, tmp_path, folder, reason):
    start, _ = moved_package(python, sdk, tmp_path / folder)
    assert reason in refusal([*start, "true"])


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: None, "is not set"),
        (lambda text: "", "format"),
        (lambda text: text.replace("table 1", "table 2"), "format"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace("gpu\tlibnccl\n", ""), "damaged"),
        (lambda text: table.encode([("novel", "row")]).decode(), "not understood"),
        (lambda text: table.encode([]).decode(), "names no GPU libraries"),
        (lambda text: table.encode([("include", "/gone")]).decode(), "can't be read (/gone)"),
    ],
)
def test_a_child_with_a_bad_table_does_not_start(start, probe, damage, reason):
    text = damage(environment_of(start)[table.VARIABLE])
    change = ["-u", table.VARIABLE] if text is None else [f"{table.VARIABLE}={text}"]
    result = run([*start, "env", *change, probe], fails=True)
    assert (result.returncode, result.stdout) == (127, "")
    assert f"{probe} can't start" in result.stderr
    assert reason in result.stderr


def test_a_pinned_file_that_has_gone_is_not_replaced_by_the_hosts(cli, probe, tmp_path):
    pinned = build_library(tmp_path / "sdk/lib/libcudart.so.13", "pinned")
    build_library(tmp_path / "libcudart.so.13", "host")
    command = [*launcher(cli, tmp_path / "sdk"), "sh", "-c", f"rm {pinned}; {probe} {pinned.name}"]
    (answer,) = report(command, env={"LD_LIBRARY_PATH": tmp_path}).answers
    assert answer.startswith(f"{pinned}: cannot open")


def test_a_nested_launch_gets_the_other_sdk_alone(cli, start, probe, tmp_path):
    build_library(tmp_path / "lib/libamdhip64.so.6", "inner")
    inner = launcher(cli, tmp_path)
    got = report([*start, *inner, probe, "libamdhip64.so", "libcudart.so.13"])
    assert got.answers[0] == "inner"
    assert "refused" in got.answers[1]
    env = {"XLA_FLAGS": "--xla_dump_to=x"}
    assert environment_of([*start, *inner], env=env) == environment_of(inner, env=env)
    assert environment_of([*start, *inner, *start], env=env) == environment_of(start, env=env)


@pytest.mark.parametrize("method", ["spawn", "fork", "forkserver"])
def test_workers_get_the_same_libraries(start, python, sdk, tmp_path, method):
    source = f"""
import ctypes, multiprocessing, gpu_runfiles
def work():
    ctypes.CDLL("libcudart.so.13")
    return gpu_runfiles.audit()
if __name__ == "__main__":
    with multiprocessing.get_context("{method}").Pool(1) as pool:
        found = pool.apply(work)
    print(*found.vendored, found.leaks)
"""
    script = write_files(tmp_path, {"main.py": source}) / "main.py"
    assert run([*start, python, script]).stdout == f"{sdk}/lib/libcudart.so.13 []\n"


def test_environ_keeps_a_child_on_the_sdk(start, python, probe, sdk):
    show = [python, "-c", "import gpu_runfiles, json; print(json.dumps(gpu_runfiles.environ()))"]
    assert json.loads(run(show).stdout) == {}
    needed = json.loads(run([*start, *show], env={"UNRELATED": "1"}).stdout)
    assert with_original_roots(needed["CUDA_HOME"]) == str(sdk)
    assert "UNRELATED" not in needed
    assert report([probe, "libcudart.so"], env=needed, inherit=False).answers == ["pinned"]


def test_audit_sorts_what_is_mapped(cli, python, sdk, tmp_path):
    allowed = build_library(tmp_path / "libnccl.so.2", "host")
    driver = build_library(tmp_path / "libcuda.so.1", "host")
    # The loader goes by the name that is asked for, so a link with another name gets past it.
    leak = build_library(tmp_path / "libcufft.so.12", "host", links=["libalias.so"])
    source = """
import ctypes, json, sys, gpu_runfiles
for name in sys.argv[1:]:
    ctypes.CDLL(name)
print(json.dumps(vars(gpu_runfiles.audit()), default=str))
"""
    command = [python, "-c", source, allowed, driver, tmp_path / "libalias.so"]
    launched = [*launcher(cli, sdk, allow_host=["libnccl*"]), *command, "libcudart.so"]
    assert json.loads(run(launched).stdout) == {
        "vendored": [f"{sdk}/lib/libcudart.so.13"],
        "driver": [str(driver)],
        "allowed": [str(allowed)],
        "leaks": [str(leak)],
    }
    assert json.loads(run(command).stdout)["leaks"] == [str(leak), str(allowed)]


def test_dlmopen_by_path_is_redirected_or_else_shows_as_a_leak(start, python, sdk, tmp_path):
    """Whether ld.so asks the loader about this one request depends on the version of glibc."""
    decoy = build_library(tmp_path / "libcudart.so.13", "host")
    source = f"""
import ctypes, os, gpu_runfiles
ctypes.CDLL("libdl.so.2").dlmopen(ctypes.c_long(-1), {bytes(decoy)!r}, os.RTLD_NOW)
found = gpu_runfiles.audit()
print(*found.vendored, "|", *found.leaks)
"""
    outcomes = [f"{sdk}/lib/libcudart.so.13 |\n", f"| {decoy}\n"]
    assert run([*start, python, "-c", source]).stdout in outcomes


def test_bad_arguments_are_explained(cli, start, tmp_path):
    assert "no executable 'absent-program'" in refusal([*start, "absent-program"])
    assert "is not a folder" in refusal([*launcher(cli, tmp_path / "absent"), "true"])
    assert "no CUDA or ROCm library" in refusal([*launcher(cli, tmp_path), "true"])
    script = write_files(tmp_path, {"script": "#!/absent\n"}) / "script"
    script.chmod(0o755)
    assert f"can't start {script}" in refusal([*start, script])


@pytest.mark.parametrize("scratch", ["short", "d" * 200])
def test_in_a_test_a_loader_with_too_long_a_path_is_linked(python, probe, sdk, tmp_path, scratch):
    command, loader = moved_package(python, sdk, tmp_path / ("deep" * 60))
    (tmp_path / scratch).mkdir()
    env = {"TEST_TMPDIR": tmp_path / scratch}
    link = Path(environment_of(command, env=env)["LD_AUDIT"])
    try:
        assert link.resolve() == loader
        assert link.is_relative_to(tmp_path) == (scratch == "short")
    finally:
        shutil.rmtree(link.parent)
    if scratch == "short":
        assert report([*command, probe, "libcudart.so"], env=env).answers == ["pinned"]
