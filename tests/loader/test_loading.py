"""Which copy a launched program gets. Each pinned library has a decoy on the host.

Every case runs on each system of support/systems.py.
"""

import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from gpu_runfiles._plan import elf_reader
from support import systems
from support.commands import run
from support.libraries import build_library
from support.probe import OPENER, build_program, environment_of

ROCM_STEMS = """
    librocm-core librocm_smi64 libhsa-runtime64 libhsa-amd-aqlprofile64 libamd_comgr
    librocprofiler-register libMIOpen librccl librocblas libroctracer64 libroctx64 libhipblaslt
    libamdhip64 libhiprtc
"""
HOSTS_OWN = ["libcuda.so.1", "libnvidia-ml.so.1", "libnccl-net.so", "librccl-net.so"]
UNPINNED = ["libcudart.so.12", "libnccl.so.2", "libcudnn_engines_extra.so.9", "librocfft.so"]
STRANGERS = ["librocksdb.so.9", "libhippo.so", "libcudart_helper.so", "libcurl-x.so.4"]


@pytest.fixture(scope="module", params=systems.NAMES)
def system(request, python, tmp_path_factory) -> Iterator[systems.System]:
    made = systems.set_up(request.param, python, tmp_path_factory.mktemp("system"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", made.search_path)
        yield made


@pytest.fixture(scope="module")
def probe(system, tmp_path_factory) -> Path:
    return build_program(tmp_path_factory.mktemp("probe") / "probe")


@pytest.fixture(scope="module")
def sdk(system, tmp_path_factory) -> Path:
    root = tmp_path_factory.mktemp("sdk")
    lib = root / "lib"
    build_library(lib / "libcudart.so.13.0.96", "pinned", soname="libcudart.so.13")
    build_library(lib / "libcudnn.so.9", "pinned", code=OPENER)
    other = build_library(lib / "libother.so.6", "pinned")
    build_library(lib / "libcupti.so.13", "pinned", needs=[other])
    build_library(lib / "stubs/libcuda.so", "stub", soname="libcuda.so.1", links=["libcuda.so.1"])
    build_library(lib / "stubs/libcufft.so", "stub")
    for name in HOSTS_OWN:
        build_library(lib / name, "vendored")
    return root


@pytest.fixture(scope="module")
def host(system, tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("host")
    links = ["libcudart.so.13", "libcudart.so"]
    build_library(folder / "libcudart.so.13.0.96", "host", soname=links[0], links=links)
    for name in [*HOSTS_OWN, *UNPINNED, *STRANGERS, "libother.so.6", "libcufft.so"]:
        build_library(folder / name, "host")
    return folder


def expect_failure_on_glibc_2_17(request, system, reason: str) -> None:
    """For what that release can't do under any audit module, even an empty one."""
    if system.name.endswith("-2.17"):
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))


@pytest.fixture
def ask(system, sdk, host, probe):
    """Runs the probe on the SDK, with the decoys on LD_LIBRARY_PATH."""

    def ask(*steps, program=probe, allow_host=(), **env):
        command = [*system.launcher(sdk, allow_host=allow_host), program, *steps]
        return system.report(command, env={"LD_LIBRARY_PATH": host, **env})

    return ask


@pytest.mark.parametrize(
    "step",
    [
        "libcudart.so.13",
        "libcudart.so",
        "libcudart.so.13.0.96",
        "deep=libcudart.so.13",
        "dlmopen=libcudart.so",
        "{host}/libcudart.so.13",
        "deep={host}/libcudart.so",
        "./libcudart.so.13",
    ],
)
def test_the_pinned_copy_wins_after_a_change_of_directory(
    request, system, ask, probe, sdk, host, step
):
    if "dlmopen" in step:
        expect_failure_on_glibc_2_17(request, system, "dlmopen crashes")
    steps = [f"cd={host}", step.format(host=host)]
    assert system.report([probe, *steps], env={"LD_LIBRARY_PATH": host}).answers == ["host"]
    got = ask(*steps)
    assert got.answers == ["pinned"]
    assert got.mapped_under(sdk) == {sdk / "lib/libcudart.so.13.0.96"}
    assert not got.mapped_under(host)


@pytest.mark.parametrize("tags", ["--disable-new-dtags", "--enable-new-dtags"])
@pytest.mark.parametrize("caller", ["program", "{}", "deep={}", "dlmopen={}"])
def test_needed_libraries_ignore_rpath_and_runpath(
    request, system, ask, probe, sdk, host, tmp_path, caller, tags
):
    if "dlmopen" in caller:
        expect_failure_on_glibc_2_17(request, system, "dlmopen crashes")
    flags = [host / "libcudart.so.13", f"-Wl,{tags},-rpath,{host}"]
    if caller == "program":
        program, steps = build_program(tmp_path / "program", flags=flags), []
    else:
        user = build_library(tmp_path / "libuser.so", "user", flags=flags)
        program, steps = probe, [caller.format(user)]
    assert system.report([program, *steps], env={"LD_LIBRARY_PATH": ""}).mapped_under(host)
    got = ask(*steps, program=program, LD_LIBRARY_PATH="")
    assert got.mapped_under(sdk) == {sdk / "lib/libcudart.so.13.0.96"}
    assert not got.mapped_under(host)


def test_a_preloaded_gpu_library_is_the_pinned_one(ask, host):
    assert ask("global", LD_PRELOAD=host / "libcudart.so.13").answers == ["pinned"]


def test_a_longer_version_of_a_pinned_soname_is_served(ask):
    assert ask("libcudnn.so.9.24.0", "libcudnn.so.9.24").answers == ["pinned"] * 2


def test_rocm_libraries_answer_to_their_names_in_any_release(system, probe, tmp_path):
    expected = {}
    for major, stem in enumerate(ROCM_STEMS.split(), 41):
        names = [f"{stem}.so", f"{stem}.so.{major}", f"{stem}.so.{major}.7.90901"]
        build_library(tmp_path / "sdk/lib" / names[2], stem, soname=names[1])
        build_library(tmp_path / "host" / names[2], "host", soname=names[1], links=names[:2])
        expected |= dict.fromkeys(names, stem)
    # Each form in a process of its own, since ld.so answers from what is loaded before it asks.
    for form in range(3):
        names = list(expected)[form::3]
        command = [*system.launcher(tmp_path / "sdk"), probe, *names]
        got = system.report(command, env={"LD_LIBRARY_PATH": tmp_path / "host"})
        assert got.answers == ROCM_STEMS.split()


def test_a_library_is_loaded_once_though_its_names_are_copies(system, probe, tmp_path):
    code = """#include <stdio.h>
        __attribute__((constructor)) static void start(void) { fputs("started", stderr); }"""
    first = build_library(tmp_path / "lib/libamdhip64.so.6", "pinned", code=code)
    copies = [shutil.copy(first, first.with_name(f"libamdhip64.so{end}")) for end in ("", ".6.3")]
    got = system.report([*system.launcher(tmp_path), probe, "libamdhip64.so", first.name, *copies])
    assert (got.answers, got.stderr) == (["pinned"] * 4, "started")
    assert got.mapped_under(tmp_path) == {first}


@pytest.mark.parametrize("form", ["{name}", "{host}/{name}", "dlmopen={name}"])
@pytest.mark.parametrize("via", [[], ["via=libcudnn.so.9"]])
def test_unpinned_libraries_are_refused_and_the_process_goes_on(ask, host, form, via):
    names = [*UNPINNED, "libcufft.so"]
    got = ask(*via, *(form.format(name=name, host=host) for name in names), "libcudart.so")
    assert got.answers[-1] == "pinned"
    for name, answer in zip(names, got.answers[:-1], strict=True):
        assert f"refused {name}: it is not in this program's pinned SDK" in answer
    assert not got.mapped_under(host)


def test_a_program_that_needs_an_unpinned_library_does_not_start(system, sdk, host, tmp_path):
    flags = [host / "libnccl.so.2", f"-Wl,-rpath,{host}"]
    program = build_program(tmp_path / "program", flags=flags)
    assert "refused libnccl.so.2" in system.run([*system.launcher(sdk), program], fails=True).stderr


@pytest.mark.parametrize("glob", ["libnccl*", "libnccl", "libnccl.so", "libnccl.so.?"])
def test_allow_host_opens_only_what_it_names(ask, glob):
    got = ask("libnccl.so.2", "librocfft.so", "libcudart.so", allow_host=[glob, "libcudart*"])
    assert got.answers[::2] == ["host", "pinned"]
    assert "refused" in got.answers[1]


def test_the_driver_plugins_and_strangers_are_the_hosts(ask, sdk):
    got = ask(*HOSTS_OWN, *STRANGERS)
    assert got.answers == ["host"] * 8
    assert not got.mapped_under(sdk)


@pytest.mark.parametrize("folder", ["lib", "lib/stubs"])
@pytest.mark.parametrize("step", ["libcuda.so.1", "{}/libcuda.so.1"])
def test_a_stub_or_vendored_driver_is_never_loaded(ask, sdk, host, folder, step):
    got = ask(step.format(sdk / folder), LD_LIBRARY_PATH=f"{sdk / folder}:{host}")
    assert got.answers == ["host"]


def test_other_libraries_of_an_sdk_are_served_only_to_its_own(ask, sdk, host, tmp_path):
    assert ask("libother.so.6").answers == ["host"]
    assert ask("via=libcudnn.so.9", "libother.so.6").answers == ["pinned"]
    assert sdk / "lib/libother.so.6" in ask("libcupti.so").mapped
    assert ask("via=libcudnn.so.9", host / "libother.so.6").answers == ["host"]
    stranger = build_library(tmp_path / "libstranger.so", "stranger", code=OPENER)
    assert ask(f"via={stranger}", "libother.so.6").answers == ["host"]


def test_each_sdk_gets_its_own_other_libraries(system, probe, sdk, tmp_path):
    build_library(tmp_path / "lib/libamdhip64.so.6", "rocm", code=OPENER)
    build_library(tmp_path / "lib/libother.so.6", "rocm")
    for caller, copy in [("libamdhip64.so", "rocm"), ("libcudnn.so", "pinned")]:
        command = [*system.launcher(sdk, tmp_path), probe, f"via={caller}", "libother.so.6"]
        assert system.report(command).answers == [copy]


def test_a_shell_does_not_get_the_sdks_terminal_or_c_library(system, tmp_path):
    if system.emulator:
        pytest.skip("the shell is for another processor")
    for name in ["libamdhip64.so.6", "libtinfo.so.6", "libc.so.6"]:
        build_library(tmp_path / "lib" / name, "pinned")
    maps = system.run([*system.launcher(tmp_path), "bash", "-c", "cat /proc/$$/maps; true"]).stdout
    assert "libgpu_runfiles.so" in maps
    assert str(tmp_path) not in maps


def test_an_unrelated_library_keeps_its_runpath_and_its_errors(system, ask, probe, tmp_path):
    build_library(tmp_path / "plugins/libplugin.so", "plugin")
    flags = ["-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins"]
    user = build_library(tmp_path / "libuser.so", "user", code=OPENER, flags=flags)
    steps = ["libplugin.so", f"via={user}", "libplugin.so", "libabsent.so", "x" * 6000]
    answers = ask(*steps).answers
    assert answers == system.report([probe, *steps]).answers
    assert answers[1] == "plugin"


def test_nothing_is_mapped_or_made_global_unasked(ask, sdk):
    assert not ask().mapped_under(sdk)
    assert ask("libcudart.so", "global").answers == ["pinned", "anonymous"]


@pytest.mark.parametrize("value", ["1", "0", ""])
def test_trace_shows_redirections_and_refusals(ask, sdk, probe, value):
    got = ask("libcudart.so", "libnccl.so.2", STRANGERS[0], GPU_RUNFILES_TRACE=value)
    lines = [
        f"gpu_runfiles: libcudart.so -> {sdk}/lib/libcudart.so.13.0.96 (asked for by {probe})",
        "gpu_runfiles: libnccl.so.2 -> refused: it is not in this program's pinned SDK"
        f" (asked for by {probe})",
    ]
    assert got.stderr.splitlines() == (lines if value == "1" else [])


def test_64_threads_and_their_forks_each_get_their_own_answer(system, host, tmp_path):
    stems, expected = ROCM_STEMS.split()[:8], {}
    for stem in stems:
        build_library(tmp_path / f"sdk/lib/{stem}.so.1", stem)
        decoy = build_library(tmp_path / f"host/{stem}.so", "host")
        expected |= {decoy.name: stem, str(decoy): stem}
    expected |= {name: f"refused {name}" for name in UNPINNED}
    expected |= {"libcuda.so.1": "host", STRANGERS[0]: "host"}
    build_library(tmp_path / "sdk/lib/librocrand.so.1", "late")
    # Its constructor runs under ld.so's lock, and calls back into the program.
    code = "void held(void); __attribute__((constructor)) static void start(void) { held(); }"
    build_library(tmp_path / "sdk/lib/libhipfft.so.0", "holder", code=code)
    source = (Path(systems.__file__).with_name("racing_loads.c")).read_text()
    # qemu itself can deadlock in the child of a process whose other threads are running.
    forks = 0 if system.emulator else 10
    program = build_program(tmp_path / "racing", source, flags=["-rdynamic", f"-DFORKS={forks}"])

    command = [*system.launcher(tmp_path / "sdk"), program, "libhipfft.so", "librocrand.so"]
    result = system.run([*command, *expected], env={"LD_LIBRARY_PATH": f"{tmp_path}/host:{host}"})
    answers = {}
    for line in result.stdout.splitlines():
        stage, name, answer = line.split("\t")
        answer = answer.removeprefix("/gpu_runfiles ").partition(":")[0]
        answers.setdefault(stage, set()).add((name, answer))
    in_threads, in_children = set(expected.items()), {*expected.items(), ("librocrand.so", "late")}
    assert answers == {
        "threads that load and unload": in_threads,
        "child of a quiet parent": in_children,
        "child during a constructor": in_children,
        "threads during forks": in_threads,
        **({"child during requests": in_children} if forks else {}),
    }


def build_runtime(path: Path, copy: str, version: str, needs=()) -> None:
    versions = [f"GLIBCXX_3.4.{minor}" for minor in range(1, int(version) + 1)]
    script = path.parents[1] / "versions.map"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text("".join(f"{name} {{ }};\n" for name in versions))
    code = "void future(void); void call(void) { future(); }" if needs else ""
    build_library(path, copy, code=code, needs=needs, flags=[f"-Wl,--version-script={script}"])


@pytest.mark.parametrize(
    ("version", "runs_here", "winner"),
    [("10", True, "pinned"), ("9", True, "host"), ("8", True, "host"), ("10", False, "host")],
)
def test_the_newest_cxx_runtime_that_can_run_serves_all(
    system, probe, tmp_path, version, runs_here, winner
):
    needs = []
    if not runs_here:
        (tmp_path / "glibc.map").write_text("GLIBC_2.999 { future; };")
        flags = [f"-Wl,--version-script={tmp_path}/glibc.map"]
        code = "void future(void) {}"
        needs = [build_library(tmp_path / "libm.so.6", "future", code=code, flags=flags)]
    build_runtime(tmp_path / "sdk/lib/libstdc++.so.6", "pinned", version, needs)
    build_runtime(tmp_path / "host/lib/libstdc++.so.6", "host", "9")
    flags = ["-Wl,--disable-new-dtags,-rpath,$ORIGIN"]
    build_library(tmp_path / "sdk/lib/libamdhip64.so.6", "pinned", code=OPENER, flags=flags)
    for via in [], ["via=libamdhip64.so"]:
        command = [*system.launcher(tmp_path / "sdk"), probe, *via, "libstdc++.so.6"]
        assert system.report(command, env={"LD_LIBRARY_PATH": tmp_path / "host/lib"}).answers == [
            winner
        ]


def test_the_hosts_cxx_runtime_is_found_without_a_search_path(system, probe, tmp_path):
    env = {"LD_LIBRARY_PATH": ""}
    hosts = system.report([probe, "libstdc++.so.6"], env=env).mapped
    if not any("libstdc++" in path.name for path in hosts):
        pytest.skip("this machine has no libstdc++")
    older = tmp_path / "sdk/lib/libstdc++.so.6"
    build_runtime(older, "pinned", "3")
    flags = ["-Wl,-rpath,$ORIGIN"]
    build_library(older.with_name("libamdhip64.so.6"), "pinned", needs=[older], flags=flags)
    got = system.report([*system.launcher(tmp_path / "sdk"), probe, "libamdhip64.so"], env=env)
    assert hosts <= got.mapped
    assert older not in got.mapped


@pytest.mark.parametrize("how", ["preloaded", "linked"])
@pytest.mark.parametrize("runtime", ["asan", "tsan", "lsan", "large"])
def test_libraries_with_static_tls_start(request, system, ask, probe, tmp_path, runtime, how):
    if runtime == "large":
        expect_failure_on_glibc_2_17(request, system, "no tunable reserves static TLS")
        code = """__thread char room[300000] __attribute__((tls_model("initial-exec")));
            char *use(void) { return room; }"""
        library = build_library(tmp_path / "liblarge.so", "large", code=code)
        flags = [library, f"-Wl,-rpath,{tmp_path}"]
    elif system.name != "here":
        pytest.skip("the compiler's sanitizers are built for this machine")
    else:
        library = Path(run(["cc", f"-print-file-name=lib{runtime}.so"]).stdout.strip()).resolve()
        flags = ["-fsanitize=" + {"asan": "address", "tsan": "thread", "lsan": "leak"}[runtime]]
        if not library.exists():
            pytest.skip(f"this compiler has no lib{runtime}")
    program = build_program(tmp_path / "program", flags=flags) if how == "linked" else probe
    env = {"LD_PRELOAD": library} if how == "preloaded" else {}
    try:
        system.run([program], env=env)
    except AssertionError:
        pytest.skip(f"lib{runtime} can't run on this kernel")
    got = ask("libcudart.so", "libnccl.so.2", program=program, **env)
    assert library in got.mapped
    assert got.answers[0] == "pinned"
    assert "refused" in got.answers[1]


SMALL_STACK = """
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
static void *work(void *nothing) { return nothing; }
int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 17);
  return pthread_create(&thread, &attributes, work, NULL) || puts(getenv("GLIBC_TUNABLES")) < 0;
}
"""


@pytest.mark.parametrize("size", [8 << 10, 1 << 20])
def test_a_child_gets_static_tls_and_its_own_children_keep_small_stacks(
    request, system, sdk, tmp_path, size
):
    if system.emulator:
        pytest.skip("the emulator runs no children")
    expect_failure_on_glibc_2_17(request, system, "no tunable reserves static TLS")
    code = f"""__thread char room[{size}] __attribute__((tls_model("initial-exec")));
        char *use(void) {{ return room; }}"""
    library = build_library(tmp_path / "liblarge.so", "large", code=code)
    source = "#include <unistd.h>\nint main(int n, char **words) { execv(words[1], words + 1); }"
    parent = build_program(tmp_path / "parent", source)
    child = build_program(tmp_path / "child", source, [library, f"-Wl,-rpath,{tmp_path}"])
    small = build_program(tmp_path / "small", SMALL_STACK)
    said = system.run([*system.launcher(sdk), parent, child, small]).stdout
    assert said == "glibc.rtld.optional_static_tls=4096\n"


def test_a_needed_name_with_symbol_versions_loads_in_any_order(system, probe, tmp_path):
    """The model: whatever the order, each user gets the pinned file, and that is mapped once."""
    (tmp_path / "versions").write_text("hip_4.2 { hip_version; which_copy; };")
    flags = [f"-Wl,--version-script={tmp_path}/versions"]
    code = "int hip_version(void) { return 1; }"
    names = ["libamdhip64.so", "libamdhip64.so.6", "libamdhip64.so.6.3"]
    pinned = tmp_path / "sdk/lib" / names[0]
    build_library(pinned, "pinned", soname=names[1], code=code, flags=flags)
    steps = {names[1]: "pinned"}
    for name in names:
        linked = build_library(tmp_path / "host" / name, "host", code=code, flags=flags)
        calls = "int hip_version(void); int call(void) { return hip_version(); }"
        user = build_library(tmp_path / f"user_of_{name}", name, needs=[linked], code=calls)
        steps[str(user)] = name
    env = environment_of(system.launcher(tmp_path / "sdk")) if system.name == "here" else None
    for order in itertools.islice(itertools.permutations(steps), 0, None, 1 if env else 7):
        before = [] if env else system.launcher(tmp_path / "sdk")
        search = {"LD_LIBRARY_PATH": tmp_path / "host"}
        got = system.report([*before, probe, *order], env=(env or {}) | search)
        assert got.answers == [steps[step] for step in order]
        assert {path for path in got.mapped if path.name in names} == {pinned}


def test_the_loader_exports_its_hooks_and_needs_nothing(system):
    with system.loader.open("rb") as file:
        symbols = {one.name for one in ELFFile(file).get_section_by_name(".dynsym").iter_symbols()}
    # Any hook that sees symbols would slow down calls between libraries.
    assert symbols == {"", "la_version", "la_objsearch", "la_objopen", "la_activity"}
    assert elf_reader.read(os.fspath(system.loader)).needed == ()


def test_the_stub_starts_a_child_on_each_system(system, tmp_path):
    build_library(tmp_path / "lib/libcudart.so.13", "pinned")
    python = system.cli.with_name("python")
    child = "import ctypes; ctypes.CDLL('libcudart.so'); print(open('/proc/self/maps').read())"
    parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]], env={})"
    maps = system.run([*system.launcher(tmp_path), python, "-c", parent, child]).stdout
    assert str(tmp_path / "lib/libcudart.so.13") in maps
