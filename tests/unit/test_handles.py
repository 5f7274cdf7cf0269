"""`find`, `load` and `register_rpath`, in launched programs and outside them."""

import textwrap

import pytest

from support.commands import run
from support.libraries import build_library, write_files
from support.probe import launcher

PRELUDE = """
import ctypes, os, sys, threading
from gpu_runfiles import LibraryNotFoundError, find, load, register_rpath

def which_copy(name):
    try:
        return ctypes.CFUNCTYPE(ctypes.c_char_p)(("which_copy", load(name)))().decode()
    except LibraryNotFoundError as error:
        return str(error)
"""

SHORT_NAMES = {
    "cublas": "libcublas.so.13",
    "cudnn": "libcudnn.so.9",
    "cupti": "libcupti.so.13",
    "nvjitlink": "libnvJitLink.so.13",
    "hip": "libamdhip64.so.6",
    "hipblaslt": "libhipblaslt.so.0",
    "MIOpen": "libMIOpen.so.1",
    "rocm-core": "librocm-core.so.1",
}


@pytest.fixture
def program(cli, python, tmp_path):
    build_library(tmp_path / "sdk/lib/libcublas.so.13", "pinned")

    def output_of(code: str, *, launched: bool = True, allow_host=(), **options) -> list[str]:
        write_files(tmp_path, {"app/main.py": PRELUDE + textwrap.dedent(code)})
        prefix = launcher(cli, tmp_path / "sdk", allow_host=allow_host) if launched else []
        return run([*prefix, python, tmp_path / "app/main.py"], **options).stdout.splitlines()

    return output_of


def test_importing_the_package_imports_nothing_else(python):
    code = "import sys; a = {*sys.modules}; import gpu_runfiles; print(*{*sys.modules} - a)"
    assert run([python, "-I", "-c", code]).stdout == "gpu_runfiles\n"


def test_short_names_and_file_names_are_found_without_loading(program, tmp_path):
    paths = [build_library(tmp_path / "sdk/lib" / name, "") for name in SHORT_NAMES.values()]
    driver = build_library(tmp_path / "host/libcuda.so.1", "")
    code = f"""
        print(*map(find, {[*SHORT_NAMES, *SHORT_NAMES.values(), "cuda"]}), sep="\\n")
        assert "/sdk/lib/" not in open("/proc/self/maps").read()
    """
    found = program(code, env={"LD_LIBRARY_PATH": driver.parent})
    assert found == [str(path) for path in (*paths, *paths, driver)]


def test_the_scope_is_local_until_global_is_asked_for(program):
    assert program("""
        first = load("cublas")
        print(hasattr(ctypes.CDLL(None), "which_copy"))
        assert load("libcublas.so.13", scope="global") is first
        print(hasattr(ctypes.CDLL(None), "which_copy"))
    """) == ["False", "True"]


def test_racing_threads_cause_one_dlopen_for_a_handle_and_for_a_failure(program, tmp_path):
    write_files(tmp_path, {"app/libbroken.so": "not ELF"})
    assert program("""
        opened, outcomes, start = [], set(), threading.Barrier(32)
        sys.addaudithook(lambda event, what: event == "ctypes.dlopen" and opened.append(what[0]))
        register_rpath(".")
        def race():
            start.wait()
            outcomes.add(load("cublas"))
            try:
                load("broken")
            except OSError as error:
                outcomes.add(str(error))
        threads = [threading.Thread(target=race) for _ in range(32)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        print(len(outcomes), *(os.path.basename(p) for p in opened if os.path.exists(p)))
    """) == ["2 libcublas.so.13 libbroken.so"]


def test_register_rpath_comes_after_the_sdk_and_lifts_no_refusal(program, tmp_path):
    for name in ("libmine.so.9", "libmine.so.10", "libcublas.so.13", "libcufft.so.12"):
        build_library(tmp_path / "app/plugins" / name, name)
    code = """
        register_rpath("/nowhere")
        print(which_copy("mine"))
        os.chdir("/")
        register_rpath("plugins")
        print(*map(which_copy, ["mine", "cublas", "cufft"]), sep="\\n")
    """
    before, mine, cublas, cufft = program(code)
    assert "Tried: this program's pinned SDK, /nowhere, " in before
    assert (mine, cublas) == ("libmine.so.10", "pinned")
    assert "libcufft.so was not found" in cufft
    assert program(code, allow_host=["libcufft*"])[-1] == "libcufft.so.12"


def test_outside_a_launched_program_the_system_is_searched(program, tmp_path):
    build_library(tmp_path / "stubs/libcuda.so.1", "stub")
    for name in ("libcublas.so.12", "libcuda.so.1"):
        build_library(tmp_path / "host" / name, "host")
    code = 'print(which_copy("cublas"), which_copy("cuda"), load("m").ilogb(ctypes.c_double(8)))'
    env = {"LD_LIBRARY_PATH": f"{tmp_path}/stubs:{tmp_path}/host"}
    assert program(code, launched=False, env=env) == ["host host 3"]
