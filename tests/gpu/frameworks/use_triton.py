"""Triton, which brings its own compiler and CUPTI. It launches kernels only through torch."""

import ctypes
import os

import report
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import compiler

SIZE = 32


@triton.jit
def _twice(source, result, size: tl.constexpr):
    index = tl.arange(0, size)
    tl.store(result + index, tl.load(source + index) * 2)


@triton.jit
def _square(source, result, size: tl.constexpr):
    index = tl.arange(0, size)[:, None] * size + tl.arange(0, size)[None, :]
    matrix = tl.load(source + index)
    tl.store(result + index, tl.dot(matrix, matrix))


def ahead_of_time():
    signature = {"source": "*fp32", "result": "*fp32", "size": "constexpr"}
    source = triton.compiler.ASTSource(_twice, signature, {"size": SIZE})
    return triton.compile(source, GPUTarget("cuda", 90, 32)).asm["cubin"].startswith(b"\x7fELF")


def ptxas():
    return os.path.realpath(compiler.get_ptxas(90).path)


def own_cupti():
    """The profiler opens its copy by path."""
    ctypes.CDLL(f"{triton.knobs.proton.cupti_lib_dir}/libcupti.so")


def has_gpu():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0


def _launch(function, *shape):
    import torch

    source = torch.randint(-3, 4, shape).float()
    result = torch.empty(shape, device="cuda")
    function[(1,)](source.cuda(), result, SIZE)
    return source, result.cpu()


def matmul():
    source, result = _launch(_square, SIZE, SIZE)
    return result.equal(source @ source)


def kernel():
    source, result = _launch(_twice, SIZE)
    return result.equal(source * 2)


if __name__ == "__main__":
    report.main([own_cupti, ahead_of_time, ptxas], has_gpu, [matmul, kernel])
