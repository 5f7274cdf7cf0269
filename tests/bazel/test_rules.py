"""The four rules, and every way of starting what they build."""

import json
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support import python_targets
from support.bazel import MODULE
from support.commands import refusal, run
from support.libraries import build_library, write_files

REPORT_PY = """
import ctypes, json, os, sys

def which_copy(name):
    try:
        function = ctypes.CDLL(name).which_copy
    except OSError as error:
        return str(error)
    function.restype = ctypes.c_char_p
    return function().decode()

if __name__ == "__main__":
    print(json.dumps({
        "copy": which_copy("libcudart.so"),
        "rocblas": which_copy("librocblas.so"),
        "arguments": sys.argv[1:],
        "cwd": os.getcwd(),
        "env": dict(os.environ),
    }))
"""

# Prints the copy of libcudart that it gets, then runs its arguments.
TOOL_C = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>
int main(int count, char **arguments) {
  void *library = dlopen("libcudart.so", RTLD_NOW);
  const char *(*which_copy)(void) = library ? dlsym(library, "which_copy") : NULL;
  puts(which_copy ? which_copy() : "another");
  fflush(stdout);
  return count > 1 ? execv(arguments[1], arguments + 1) : !which_copy;
}
"""

BUILD = """
gpu_py_binary(
    name = "report",
    srcs = ["report.py"],
    sdks = ["//sdks:one", "//sdks:rocm"],
    args = ["$(rootpath data.txt)", "'two words'"],
    data = ["data.txt"],
    env = {"DATA": "$(rootpath data.txt)", "HIP_PATH": "mine", "ODD": "'$$(x)\\" %plan% é"},
)
gpu_py_binary(name = "second", main = "report.py", srcs = ["report.py"], sdks = ["//sdks:two"])
cc_binary(name = "plain", srcs = ["tool.c"], linkopts = ["-ldl"], env = {"INNER": "kept"})
gpu_binary(name = "tool", binary = ":plain", sdks = ["//sdks:one"], env = {"OUTER": "added"})
gpu_binary(name = "tool with spaces", binary = ":plain", sdks = ["//sdks:two"])
"""


@pytest.fixture(scope="module", autouse=True)
def programs(workspace):
    sdks = workspace.folder / "sdks"
    build_library(sdks / "one/lib/libcudart.so.13", "one")
    build_library(sdks / "two words/lib/libcudart.so.13", "two")
    build_library(sdks / "rocm/lib/librocblas.so.4", "rocm")
    write_files(sdks, {"rocm/lib/rocblas/library/TensileLibrary_lazy_gfx942.dat": ""})
    workspace.package(
        "sdks",
        """
        filegroup(name = "one", srcs = glob(["one/**"]))
        filegroup(name = "two", srcs = glob(["two words/**"]))
        filegroup(name = "rocm", srcs = glob(["rocm/**"]))
        """,
    )
    workspace.package("p", BUILD, report_py=REPORT_PY, tool_c=TOOL_C, data_txt="data")
    python_targets.write(workspace)
    workspace.bazel("build", "//p:all")


def copy_of_tool(workspace, folder: Path) -> Path:
    workspace.bazel("build", "//p:tool")
    shutil.copytree(workspace.built("p/tool.runfiles"), folder / "tool.runfiles")
    return Path(shutil.copy(workspace.built("p/tool"), folder / "tool"))


def test_bazel_run_keeps_args_env_and_data(workspace):
    inherited = {"ROCBLAS_TENSILE_LIBPATH": "/elsewhere", "HIP_PATH": "/elsewhere"}
    seen = json.loads(workspace.bazel("run", "//p:report", "--", "", "*", env=inherited).stdout)
    assert (seen["copy"], seen["rocblas"]) == ("one", "rocm")
    assert seen["arguments"] == ["p/data.txt", "two words", "", "*"]
    assert Path(seen["cwd"], seen["env"]["DATA"]).read_text() == "data"
    assert seen["env"]["ODD"] == "'$(x)\" %plan% é"
    assert seen["env"]["HIP_PATH"] == "mine"
    assert os.listdir(seen["env"]["ROCBLAS_TENSILE_LIBPATH"]) == ["TensileLibrary_lazy_gfx942.dat"]


def test_run_under(workspace):
    seen = json.loads(workspace.bazel("run", "--run_under=env UNDER=yes", "//p:report").stdout)
    assert (seen["copy"], seen["env"]["UNDER"]) == ("one", "yes")


def test_starts_anywhere_with_an_empty_environment_and_through_a_link(workspace, tmp_path):
    (tmp_path / "link").symlink_to(os.path.relpath(workspace.built("p/report"), tmp_path))
    for command in (workspace.built("p/report"), "./link"):
        seen = json.loads(run([command], inherit=False, cwd=tmp_path).stdout)
        assert (seen["copy"], seen["cwd"]) == ("one", str(tmp_path))
        assert seen["env"]["HIP_PATH"] == "mine"


def test_a_wrapped_cc_binary_keeps_its_env(workspace):
    lines = workspace.bazel("run", "//p:tool", "--", "/usr/bin/env").stdout.splitlines()
    assert lines[0] == "one"
    assert {"INNER=kept", "OUTER=added"} <= set(lines)


@pytest.mark.parametrize("given", [{}, {"PATH": "/usr/bin:/bin:/mine", "LC_CTYPE": "C"}])
def test_locale_and_path_are_the_programs_own(workspace, given):
    output = run([workspace.built("p/tool"), "/usr/bin/env"], inherit=False, env=given).stdout
    # Where the host has a GPU compiler on a shell's own PATH, that is hidden too.
    output = re.sub(r"[^:=]*/gpu_runfiles/compilers/\w+:", "", output)
    lines = {line for line in output.splitlines() if line.startswith(("PATH=", "LC_"))}
    lines.discard("PATH=/usr/local/bin:/usr/bin:/bin")
    assert lines == {f"{name}={value}" for name, value in given.items()}


@pytest.mark.parametrize("number", [signal.SIGPIPE, signal.SIGCHLD])
@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_signal_dispositions_are_the_programs_own(workspace, number, disposition):
    def status(*launcher):
        command = [*launcher, "/bin/grep", "^Sig[IB]", "/proc/self/status"]
        return run(command, preexec_fn=lambda: signal.signal(number, disposition)).stdout

    assert status(workspace.built("p/tool")) == "one\n" + status()


def test_variables_that_a_shell_would_drop_are_kept(workspace):
    given = {"job.id": "7", "BASH_FUNC_module%%": "() { :; }"}
    lines = run([workspace.built("p/tool"), "/usr/bin/env"], env=given).stdout.splitlines()
    assert {f"{name}={value}" for name, value in given.items()} <= set(lines)


def test_the_program_replaces_the_launcher_and_leaves_nothing(workspace, tmp_path):
    script = "cat; echo $PPID; ls /proc/$$/fd; exit 42"
    command = [workspace.built("p/tool"), "/bin/sh", "-c", script]
    homes = {"TMPDIR": tmp_path, "HOME": tmp_path}
    result = run(command, fails=True, input="in\n", env=homes, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (42, f"one\nin\n{os.getpid()}\n0\n1\n2\n")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "copy"), [("tool", "one"), ("tool with spaces", "two")])
def test_a_manifest_alone_is_enough(workspace, tmp_path, name, copy):
    folder = tmp_path / "a folder"
    folder.mkdir()
    shutil.copy(workspace.built(f"p/{name}.runfiles_manifest"), folder)
    shutil.copy(workspace.built(f"p/{name}"), folder)
    output = run([folder / name, "/bin/sh", "-c", 'ls "$CUDA_HOME/lib"'], inherit=False).stdout
    assert output.splitlines()[:2] == [copy, "libcudart.so.13"]


def test_links_turned_into_copies_in_a_path_with_spaces(workspace, tmp_path):
    assert run([copy_of_tool(workspace, tmp_path / "a b")], inherit=False).stdout == "one\n"


@pytest.mark.parametrize(
    "runfile",
    [
        "libcudart.so.13",
        "libgpu_runfiles.so",
        "tool.gpu_table",
        "tool.gpu_plan",
        "launcher.zip",
        "site.zip",
        "plain",
    ],
)
def test_a_missing_runfile_is_named(workspace, tmp_path, runfile):
    tool = copy_of_tool(workspace, tmp_path)
    (file,) = tmp_path.rglob(runfile)
    file.unlink()
    assert f"{file.name} is missing" in refusal([tool])


def test_without_runfiles_it_says_so(workspace, tmp_path):
    alone = shutil.copy(workspace.built("p/tool"), tmp_path)
    assert "runfiles can't be found" in refusal([alone])


def test_a_launched_program_gives_another_its_own_sdk_and_runfiles(workspace):
    def second_after(depth):
        chain = [workspace.built("p/tool"), "/bin/sh", "-c", 'exec "$@"', "-"] * depth
        lines = run([*chain, workspace.built("p/second")]).stdout.splitlines()
        assert lines[:-1] == ["one"] * depth
        return json.loads(lines[-1])

    once, thrice = second_after(1), second_after(3)
    assert once["copy"] == "two"
    assert once["env"]["CUDA_HOME"].endswith("second.runfiles/_main/sdks/two words")
    assert once["env"]["RUNFILES_DIR"].endswith("second.runfiles")
    assert thrice["env"] == once["env"]


def test_as_a_tool_and_as_data(workspace):
    workspace.package(
        "users",
        """
        genrule(name = "as_tool", outs = ["out"], tools = ["//p:report"],
                cmd = "$(location //p:report) > $@")
        gpu_py_test(name = "as_data", srcs = ["as_data.py"], sdks = ["//sdks:one"],
                    data = ["//p:second"], args = ["$(rootpath //p:second)"])
        py_test(name = "as_plain_data", main = "as_data.py", srcs = ["as_data.py"],
                data = ["//p:second"], args = ["$(rootpath //p:second)"])
        """,
        as_data_py="""
            import json, subprocess, sys
            for env in (None, {}):
                assert json.loads(subprocess.check_output(sys.argv[1], env=env))["copy"] == "two"
        """,
    )
    workspace.bazel("test", "//users:all")
    assert json.loads(workspace.built("users/out").read_text())["copy"] == "one"


def test_tests_are_sandboxed_sharded_and_keep_their_attributes(workspace):
    workspace.package(
        "t",
        """
        gpu_py_test(
            name = "python", srcs = ["python.py"], sdks = ["//sdks:one"],
            deps = ["//p:report", "@gpu_runfiles//:lib"], env = {"CUDA_PATH": "mine"},
            env_inherit = ["PASSED"], shard_count = 2, size = "small", timeout = "moderate",
            flaky = True, tags = ["mine"], exec_properties = {"pool": "gpu"},
        )
        gpu_py_test(name = "failing", srcs = ["failing.py"], tags = ["manual"])
        cc_test(name = "plain", srcs = ["tool.c"], linkopts = ["-ldl"], tags = ["manual"],
                env = {"INNER": "kept"})
        gpu_test(name = "c", test = ":plain", sdks = ["//sdks:two"], args = ["/usr/bin/env"])
        """,
        python_py="""
            import os, gpu_runfiles
            from p.report import which_copy
            open(os.environ["TEST_SHARD_STATUS_FILE"], "w").close()
            assert "/linux-sandbox/" in os.getcwd() or "/processwrapper-sandbox/" in os.getcwd()
            assert which_copy("libcudart.so.13") == "one"
            assert len(gpu_runfiles.audit().vendored) == 1
            assert os.path.isdir(os.environ["CUDA_HOME"] + "/lib")
            print(*(os.environ[name] for name in
                    ("CUDA_PATH", "PASSED", "TEST_TIMEOUT", "TEST_SHARD_INDEX")))
        """,
        failing_py="raise SystemExit(3)",
        tool_c=TOOL_C,
    )
    flags = ["--test_env=CUDA_HOME=/elsewhere", "--test_output=all"]
    output = workspace.bazel("test", "//t:all", *flags, env={"PASSED": "on"}).stdout
    assert {"mine on 300 0", "mine on 300 1", "two", "INNER=kept"} <= set(output.splitlines())
    assert "Executed 2 out of 2 tests" in output
    assert "FAILED" in workspace.bazel("test", "//t:failing", fails=True).stdout


def test_queries_and_aspects_take_them_for_python_targets(workspace):
    python_targets.check_queries_and_aspects(workspace)


def test_the_main_file_starts_as_in_a_py_binary(workspace):
    python_targets.check_main_starts_as_in_a_py_binary(workspace)


def test_the_entry_alone_launches(workspace):
    python_targets.check_the_entry_alone_launches(workspace)


def test_a_zip_file_of_the_target_runs_launched(workspace):
    flags = ["--output_groups=python_zip_file", python_targets.with_zipper()]
    workspace.bazel("build", *flags, "//kinds:binary")
    said = run([sys.executable, workspace.built("kinds/binary.zip"), "load"]).stdout
    assert said.splitlines()[-1] == "pinned"


def test_py_rule_takes_a_repositorys_own_macro(workspace):
    python_targets.check_own_macros(workspace)


def test_the_targets_python_path_adds_to_its_imports(workspace):
    build = """
    gpu_py_binary(name = "main", srcs = ["main.py"], deps = ["//p:report"],
                  env = {"PYTHONPATH": "/mine"})
    """
    main = "import sys, p.report; assert '/mine' in sys.path"
    workspace.package("own_path", build, main_py=main)
    workspace.bazel("build", "//own_path:main")
    run([workspace.built("own_path/main")])


def test_require_launcher_names_the_rule_to_use(workspace):
    workspace.package(
        "unlaunched",
        """
        py_library(name = "wheel", data = ["site-packages/torch/lib/libtorch_cuda.so"])
        py_library(name = "cpu_wheel", data = ["cpu/site-packages/numpy.libs/libopenblas.so"])
        py_test(name = "test", srcs = ["test.py"], deps = [":wheel"])
        py_binary(name = "binary", srcs = ["binary.py"], deps = ["//kinds:library"])
        cc_binary(name = "c", data = ["//kinds:sdk"])
        cc_test(name = "c_test", data = ["//kinds:sdk"])

        py_test(name = "off", srcs = ["off.py"], deps = [":wheel"], tags = ["no-gpu-launcher"])
        py_test(name = "manual", srcs = ["manual.py"], deps = [":wheel"], tags = ["manual"])
        py_test(name = "cpu", srcs = ["cpu.py"], deps = [":cpu_wheel"], data = ["//kinds:binary"])
        cc_binary(name = "plugin.so", data = ["//kinds:sdk"], linkshared = True)
        filegroup(name = "one_file", srcs = ["main.py"], data = ["//kinds:sdk"])
        """,
    )
    targets = ["//unlaunched:all", "//unlaunched:manual", "//unlaunched:main.py"]
    said = workspace.bazel("build", "--nobuild", "-k", python_targets.REQUIRE, *targets, fails=True)
    assert set(
        re.findall(r"//unlaunched:(\S+) has no launcher.* (gpu_\w+), from", said.stderr)
    ) == {
        *(("test", "gpu_py_test"), ("binary", "gpu_py_binary")),
        *(("c", "gpu_binary"), ("c_test", "gpu_test")),
    }


def test_allow_host_opens_a_named_exception(workspace, tmp_path):
    build_library(tmp_path / "librocblas.so", "host")
    workspace.package(
        "allow",
        """
        gpu_binary(name = "closed", binary = ":plain")
        gpu_binary(name = "open", binary = ":plain", allow_host = ["librocblas*"])
        py_binary(name = "plain", main = "report.py", srcs = ["report.py"])
        """,
        report_py=REPORT_PY,
    )
    workspace.bazel("build", "//allow:all")

    def rocblas(name):
        output = run([workspace.built(f"allow/{name}")], env={"LD_LIBRARY_PATH": tmp_path}).stdout
        return json.loads(output)["rocblas"]

    assert rocblas("open") == "host"
    assert "refused librocblas.so" in rocblas("closed")


def test_an_sdk_that_a_c_library_carries_works_whole(workspace):
    workspace.package(
        "carried",
        """
        gpu_sdk(name = "rocm", srcs = ["//sdks:rocm"])
        cc_library(name = "ops", data = [":rocm"])
        cc_binary(name = "plain", srcs = ["tool.c"], linkopts = ["-ldl"], deps = [":ops"])
        gpu_binary(name = "carried", binary = ":plain")
        """,
        tool_c=TOOL_C,
    )
    output = workspace.bazel("run", "//carried", "--", "/usr/bin/env").stdout
    seen = dict(line.partition("=")[::2] for line in output.splitlines())
    assert seen["ROCM_PATH"].endswith("/sdks/rocm")
    assert seen["ROCBLAS_TENSILE_LIBPATH"] == f"{seen['ROCM_PATH']}/lib/rocblas/library"


def test_wrapping_a_launched_program_warns_of_what_is_ignored(workspace):
    given = {"plain": "", "sdks": 'sdks = ["//sdks:two"]', "allow": 'allow_host = ["libnccl*"]'}
    build = [f'gpu_binary(name = "{k}", binary = "//p:tool", {v})' for k, v in given.items()]
    workspace.package("twice", "\n".join(build))
    said = workspace.bazel("build", "--nobuild", "//twice:all").stderr
    warned = re.findall(r"//twice:(\w+): sdks and allow_host do nothing, since //p:tool", said)
    assert sorted(warned) == ["allow", "sdks"]


def test_two_different_copies_fail_the_build(workspace):
    build = 'gpu_binary(name = "rivals", binary = "//p:plain", sdks = ["//sdks:one", "//sdks:two"])'
    workspace.package("rivals", build)
    message = workspace.bazel("build", "//rivals", fails=True).stderr
    assert "two different copies of libcudart.so.13" in message
    assert "from //sdks:two" in message
    assert "Traceback" not in message


def test_hundreds_of_repositories_add_little_to_the_environment(workspace, tmp_path):
    library = build_library(tmp_path / "libcudnn.so", "many")
    names = [f"a_repository_with_quite_a_long_name_number_{number:03}" for number in range(200)]
    workspace.write(
        {
            "many.bzl": """
            def _impl(ctx):
                ctx.symlink(ctx.attr.library, "site-packages/%s/libcudnn.so" % ctx.attr.package)
                ctx.file("BUILD", 'exports_files(glob(["site-packages/**"]))')
            wheel = repository_rule(_impl, attrs = {"library": attr.string(),
                                                    "package": attr.string()})
        """,
            "MODULE.bazel": MODULE
            + 'wheel = use_repo_rule("//:many.bzl", "wheel")\n'
            + "".join(f'wheel(name="{n}", package="{n}", library="{library}")\n' for n in names),
        }
    )
    data = [f"@{name}//:site-packages/{name}/libcudnn.so" for name in names]
    workspace.package(
        "many",
        f"""
        gpu_binary(name = "one", binary = "//p:plain", sdks = ["//sdks:one"], data = {data[:1]})
        gpu_binary(name = "all", binary = "//p:plain", sdks = ["//sdks:one"], data = {data})
        """,
    )
    workspace.bazel("build", "//many:all-targets")
    assert workspace.built("many/all.gpu_table").read_text().count("\nbundled") == 200

    def size(name):
        return len(run([workspace.built(f"many/{name}"), "/usr/bin/env"], inherit=False).stdout)

    assert size("all") - size("one") < 20
    for name in ("one", "all"):
        shutil.rmtree(workspace.built(f"many/{name}.runfiles"))
    assert size("all") - size("one") < 20


def test_the_loader_ignores_sanitizer_and_coverage_flags(workspace):
    before = workspace.built("p/tool.runfiles").rglob("libgpu_runfiles.so")
    loader = next(before).read_bytes()
    flags = ["--copt=-fsanitize=address", "--linkopt=-fsanitize=address", "--copt=--coverage"]
    output = workspace.bazel("run", *flags, "--linkopt=--coverage", "//p:tool").stdout
    assert output == "one\n"
    assert (
        next(workspace.built("p/tool.runfiles").rglob("libgpu_runfiles.so")).read_bytes() == loader
    )


def test_doctor_runs_in_place_of_any_target(workspace):
    asked = {"GPU_RUNFILES_COMMAND": "doctor"}
    report = json.loads(workspace.bazel("run", "//p:report", "--", "--json", env=asked).stdout)
    assert {(one["name"], one["origin"], one["status"]) for one in report["libraries"]} == {
        ("libcudart.so.13", "//sdks:one", "ok"),
        ("librocblas.so.4", "//sdks:rocm", "ok"),
    }
    assert [one["variable"] for one in report["exports"] if "target" in one.values()] == [
        "HIP_PATH"
    ]


def test_the_launcher_uses_rlocation_and_imports_nothing_slow(workspace):
    """Each of these would add half an interpreter start or more to every program."""
    (bundle,) = workspace.built("p/tool.runfiles").rglob("launcher.zip")
    code = f"import sys; sys.path.insert(0, {str(bundle)!r}); import gpu_runfiles._commands.launch"
    loaded = run([sys.executable, "-I", "-S", "-c", f"{code}; print(*sys.modules)"]).stdout.split()
    assert "runfiles" in loaded
    assert not {"dataclasses", "inspect", "json", "subprocess"} & set(loaded)
