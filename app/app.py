"""Compiles one kernel for both vendors and draws random numbers, with plain ctypes.

It needs no GPU. Where there is one, it launches the kernel too.
"""

import ctypes
import os
import sys
from array import array

import gpu_runfiles

KERNEL = b"""
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
"""

CURAND_RNG_PSEUDO_DEFAULT = 100


def call(library: ctypes.CDLL, function: str, *arguments: object) -> None:
    if status := library[function](*arguments):
        sys.exit(f"{function} failed with status {status}")


def compile_kernel(library: ctypes.CDLL, api: str, option: str, product: str) -> bytes:
    """NVRTC and hiprtc differ only in their names."""
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    call(library, f"{api}CreateProgram", ctypes.byref(program), KERNEL, b"saxpy", 0, None, None)
    call(library, f"{api}CompileProgram", program, 1, (ctypes.c_char_p * 1)(option.encode()))
    call(library, f"{api}Get{product}Size", program, ctypes.byref(size))
    code = ctypes.create_string_buffer(size.value)
    call(library, f"{api}Get{product}", program, code)
    call(library, f"{api}DestroyProgram", ctypes.byref(program))
    return code.raw


def draw_numbers(curand: ctypes.CDLL, seed: int, count: int) -> list[int]:
    generator, numbers = ctypes.c_void_p(), (ctypes.c_uint * count)()
    call(curand, "curandCreateGeneratorHost", ctypes.byref(generator), CURAND_RNG_PSEUDO_DEFAULT)
    call(curand, "curandSetPseudoRandomGeneratorSeed", generator, ctypes.c_ulonglong(seed))
    call(curand, "curandGenerate", generator, numbers, ctypes.c_size_t(count))
    call(curand, "curandDestroyGenerator", generator)
    return list(numbers)


def launch_kernel(platform: gpu_runfiles.Platform) -> str:
    try:
        saxpy = gpu_runfiles.Kernel.compile(platform, KERNEL.decode(), "saxpy", arity=4)
    except gpu_runfiles.NoDeviceError as error:
        return f"not launched: {error}"
    x, y = array("f", [1, 2, 3, 4]), array("f", [10, 20, 30, 40])
    saxpy.launch(1, len(x), ctypes.c_float(2), x, y, ctypes.c_int(len(x)))
    return f"2x + y = {y.tolist()}"


def main() -> None:
    cubin = compile_kernel(ctypes.CDLL("libnvrtc.so"), "nvrtc", "-arch=sm_90", "CUBIN")
    print(f"NVRTC compiled saxpy for sm_90: {len(cubin)} bytes")
    code = compile_kernel(ctypes.CDLL("libhiprtc.so"), "hiprtc", "--offload-arch=gfx942", "Code")
    print(f"hiprtc compiled saxpy for gfx942: {len(code)} bytes")
    print("cuRAND drew, from seed 42:", draw_numbers(ctypes.CDLL("libcurand.so"), 42, 4))
    for platform in (gpu_runfiles.Platform.CUDA, gpu_runfiles.Platform.ROCM):
        print(f"saxpy on {platform.value}: {launch_kernel(platform)}")

    print("\nExports:")
    for name in sorted(gpu_runfiles.environ()):
        if not name.startswith(("_", "OMPI_", "PRTE_")):
            print(f"  {name}={os.environ[name]}")

    report = gpu_runfiles.audit()
    print("\nGPU libraries in this process:")
    for path in report.vendored:
        print(f"  {path}")
    print("From the host:", ", ".join(map(str, report.leaks)) or "none")
    sys.exit(1 if report.leaks else 0)


if __name__ == "__main__":
    main()
