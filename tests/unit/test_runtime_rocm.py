"""The runtime on ROCm: the real headers, the real HIP and hiprtc, and fakes for the rest."""

import ctypes
import importlib
import json
import textwrap
from pathlib import Path

import pytest

from gpu_runfiles._runtime.apis.hipblaslt import HeuristicResult
from gpu_runfiles._runtime.apis.miopen import AlgorithmPerformance
from support import rocm_sdk
from support.commands import run
from support.header_check import assert_matches_headers
from toolbox import debian

PRELUDE = """
import ctypes, json, math, os
from array import array
import gpu_runfiles
from gpu_runfiles import GpuError, Kernel, NoDeviceError
from gpu_runfiles._runtime.devices.rocm import Gpu
from gpu_runfiles._runtime.plugins import host, rocm

SOURCE = 'extern "C" __global__ void saxpy(float a, float* x, float* y, int n) { *y += a * *x; }'

def numbers(count):
    return array("f", [math.sin(count + i * i) for i in range(count)])

def alive():
    return gpu_runfiles.load("hip").fake_alive()

def raised(kind, call):
    try:
        call()
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")

def answer(*values):
    print(json.dumps(values, default=list))
"""

MATMUL = "matmul(numbers(15), numbers(20), 3, 4, 5)"
CONVOLVE = "convolve(numbers(2 * 3 * 5 * 7), numbers(4 * 3 * 2 * 3), (2, 3, 5, 7), (4, 3, 2, 3))"
LIBRARIES = ["hiprtc", "rocblas", "hipblaslt", "miopen", "rocfft", "rocrand"]

without_a_gpu = pytest.mark.skipif(Path("/dev/kfd").exists(), reason="there is an AMD GPU")


def api_of(library: str):
    return importlib.import_module(f"gpu_runfiles._runtime.apis.{library}").API


@pytest.fixture(scope="module")
def headers() -> Path:
    if not debian.is_this_system():
        pytest.skip("ROCm's headers come from Debian, whose address is taken from apt")
    return rocm_sdk.headers()


@pytest.fixture(scope="module")
def real() -> Path:
    return rocm_sdk.real_hip()


@pytest.fixture(scope="module")
def fake(headers, tmp_path_factory) -> Path:
    return rocm_sdk.build_fake(tmp_path_factory.mktemp("rocm"), headers)


@pytest.fixture
def ask(cli, python, tmp_path):
    """Runs a program with an SDK, and returns what it gave to `answer`."""

    def call(sdk: Path, program: str, **env):
        command = [cli, "run", "--sdk", sdk, "--", python, "-c", PRELUDE + textwrap.dedent(program)]
        result = run(command, env={"FAKE_LOG": tmp_path / "calls", **env}, cwd=tmp_path)
        return json.loads(result.stdout.splitlines()[-1])

    return call


@pytest.fixture
def calls(tmp_path):
    """Returns the fake's record of the functions whose names start in one of these ways."""
    log = tmp_path / "calls"
    return lambda *starts: [x for x in log.read_text().splitlines() if x.startswith(starts)]


@pytest.fixture
def check(cli, tmp_path):
    """Returns the verdict on each operation."""

    def call(sdk: Path, *, fails=False, **env) -> dict[str, str]:
        output = run([cli, "check", "--sdk", sdk], fails=fails, env=env, cwd=tmp_path).stdout
        rows = [line.split() for line in output.splitlines()]
        return {f"{row[1]} {row[2]}": row[0] for row in rows if row[1] in LIBRARIES}

    return call


@pytest.mark.parametrize("library", ["hip", *LIBRARIES])
def test_declarations_match_the_headers(library, headers, tmp_path):
    assert_matches_headers(api_of(library), [headers], tmp_path, flags=rocm_sdk.FLAGS)


@pytest.mark.parametrize(
    ("library", "name", "structure"),
    [
        ("hipblaslt", "hipblasLtMatmulHeuristicResult_t", HeuristicResult),
        ("miopen", "miopenConvAlgoPerf_t", AlgorithmPerformance),
    ],
)
def test_structures_match_the_headers(library, name, structure, headers):
    facts = [f"sizeof({name}) == {ctypes.sizeof(structure)}"]
    for field, _ in structure._fields_:
        facts.append(f"offsetof({name}, {field}) == {getattr(structure, field).offset}")
        facts.append(f"sizeof({name}::{field}) == {getattr(structure, field).size}")
    source = f"#include <cstddef>\n#include <{api_of(library).headers[0]}>\n"
    source += "".join(f"static_assert({fact});\n" for fact in facts)
    flags = ["-std=c++17", "-fsyntax-only", *rocm_sdk.FLAGS, "-isystem", headers]
    run(["c++", *flags, "-xc++", "-"], input=source)


def test_the_real_hiprtc_compiles_for_an_architecture_and_explains_errors(ask, real):
    program = """
        image = Gpu.compile(SOURCE.replace("saxpy", "NAME"), "gfx942", ["-DNAME=renamed"])
        error = raised(GpuError, lambda: Gpu.compile("int x = nonsense;", "gfx90a", []))
        answer(image.decode("latin-1"), error.name, error.detail)
    """
    image, name, log = ask(real, program)
    assert image.startswith("\x7fELF")
    assert "gfx942" in image
    assert "renamed" in image
    assert name == "HIPRTC_ERROR_COMPILATION"
    assert "undeclared identifier 'nonsense'" in log


@pytest.mark.parametrize("library", ["hip", "hiprtc"])
def test_the_real_libraries_export_what_is_declared(ask, real, library):
    names = list(api_of(library).signatures)
    program = f"answer(*(n for n in {names} if hasattr(gpu_runfiles.load({library!r}), n)))"
    assert ask(real, program) == names


@without_a_gpu
def test_the_real_hip_finds_no_device(ask, real, check):
    (message,) = ask(real, "answer(str(raised(NoDeviceError, rocm.Rocblas)))")
    assert "hipErrorNoDevice" in message
    assert check(real) == {"hiprtc compile": "passed", "hiprtc launch": "skipped"}


@pytest.mark.parametrize(
    ("plugin", "reference", "operation"),
    [
        ("Rocblas", "HostBlas", MATMUL),
        ("Hipblaslt", "HostBlas", MATMUL),
        ("Miopen", "HostDnn", CONVOLVE),
        ("Rocfft", "HostFft", "transform(numbers(24))"),
        ("Rocfft", "HostFft", "transform(numbers(14), inverse=True)"),
    ],
)
def test_a_plugin_agrees_with_the_reference(ask, fake, calls, plugin, reference, operation):
    program = f"answer(rocm.{plugin}(1).{operation}, host.{reference}().{operation}, alive())"
    got, expected, alive = ask(fake, program)
    assert got == pytest.approx(expected, abs=1e-4)
    assert alive == 0
    assert set(calls("hipMalloc")) == {"hipMalloc 1"}
    assert calls("hipSetDevice") == ["hipSetDevice 1", "hipSetDevice 0"]


def test_the_seed_decides_the_numbers(ask, fake, calls):
    program = "answer(*(rocm.Rocrand().uniform(9, seed) for seed in (1, 1, 2**64 - 1)), alive())"
    first, again, other, alive = ask(fake, program)
    assert first == again != other
    assert len(set(first)) == 9
    assert calls("rocrand_set_seed")[-1] == f"rocrand_set_seed {2**64 - 1}"
    assert alive == 0


@pytest.mark.parametrize(
    ("library", "operation", "status", "name"),
    [
        ("rocblas", MATMUL, 4, "rocblas_status_invalid_size"),
        ("hipblaslt", MATMUL, 8, "HIPBLAS_STATUS_ARCH_MISMATCH"),
        ("miopen", CONVOLVE, 3, "miopenStatusBadParm"),
        ("rocfft", "transform(numbers(14))", 1, "rocfft_status_failure"),
        ("rocrand", "uniform(4, 0)", 107, "ROCRAND_STATUS_LAUNCH_FAILURE"),
    ],
)
def test_a_failure_at_any_step_is_named_and_leaks_nothing(
    ask, fake, library, operation, status, name
):
    steps = [each for each in api_of(library).signatures if "destroy" not in each.lower()]
    program = f"""
        outcomes = []
        for os.environ["FAKE_FAIL"] in {steps}:
            error = raised(GpuError, lambda: rocm.{library.title()}().{operation})
            outcomes.append([error.function, error.name, alive()])
        answer(*outcomes)
    """
    assert ask(fake, program, FAKE_STATUS=status) == [[step, name, 0] for step in steps]


def test_hipblaslt_without_an_algorithm_says_so(ask, fake):
    program = f"answer(str(raised(GpuError, lambda: rocm.Hipblaslt().{MATMUL})), alive())"
    message, alive = ask(fake, program, FAKE_IDLE="hipblasLtMatmulAlgoGetHeuristic")
    assert "no algorithm" in message
    assert alive == 0


@pytest.mark.parametrize("index", [-1, 2])
def test_a_device_that_is_not_there_is_refused_first(ask, fake, calls, index):
    (message,) = ask(fake, f"answer(str(raised(NoDeviceError, lambda: rocm.Hipblaslt({index}))))")
    assert f"no device {index}" in message
    assert calls("") == ["hipGetDeviceCount"]


def test_a_kernel_launches_with_each_preference_and_owns_its_module(ask, fake, calls):
    preferences = ["shared", "l1", "equal", "none"]
    program = f"""
        kernel = Kernel.compile("rocm", SOURCE, "saxpy", arity=4, options=["-O1"])
        y = array("f", [1, 1])
        arguments = ctypes.c_float(2), array("f", [3, 4]), y, ctypes.c_int(2)
        raised(TypeError, lambda: kernel.launch(1, 1, *arguments[:3]))
        for kernel.cache_preference in {preferences}:
            kernel.launch((2, 3, 4), (5, 6, 7), *arguments, shared_bytes=8, stream=9)
        before = alive()
        del kernel
        answer(y, before, alive())
    """
    assert ask(fake, program) == [[25, 33], 1, 0]
    assert calls("hiprtcCompile") == ["hiprtcCompileProgram 1 -O1"]
    launch = "hipModuleLaunchKernel 2 3 4 5 6 7 8 9"
    expected = [line for each in preferences for line in (f"hipFuncSetCacheConfig {each}", launch)]
    assert calls("hipFunc", "hipModuleLaunch") == expected


def test_only_an_unsupported_preference_is_tolerated(ask, fake):
    program = """
        kernel, y = Kernel.compile("rocm", SOURCE, "saxpy", arity=4), array("f", [1])
        launch = lambda: kernel.launch(1, 1, ctypes.c_float(2), y, y, ctypes.c_int(1))
        launch()
        os.environ["FAKE_STATUS"] = "1"
        answer(raised(GpuError, launch).name, y)
    """
    unsupported = api_of("hip").statuses["hipErrorNotSupported"]
    outcome = ask(fake, program, FAKE_FAIL="hipFuncSetCacheConfig", FAKE_STATUS=unsupported)
    assert outcome == ["hipErrorInvalidValue", [3]]


ALL_PASSED = dict.fromkeys(
    [
        "hiprtc compile",
        "hiprtc launch",
        "rocblas matrix",
        "hipblaslt matrix",
        "miopen convolution",
        "rocfft transform",
        "rocrand uniform",
    ],
    "passed",
)


def test_check_passes_on_a_working_sdk(check, fake):
    assert check(fake) == ALL_PASSED


def test_check_fails_an_abort_a_bad_status_and_a_wrong_answer_and_goes_on(check, fake):
    faults = {
        "FAKE_ABORT": "rocblas_create_handle",
        "FAKE_FAIL": "miopenCreate",
        "FAKE_IDLE": "rocfft_execute",
    }
    failed = dict.fromkeys(["rocblas matrix", "miopen convolution", "rocfft transform"], "failed")
    assert check(fake, fails=True, **faults) == ALL_PASSED | failed


def test_check_skips_what_needs_a_device(check, fake):
    skipped = dict.fromkeys(ALL_PASSED, "skipped") | {"hiprtc compile": "passed"}
    assert check(fake, FAKE_FAIL="hipGetDeviceCount", FAKE_STATUS=100) == skipped
