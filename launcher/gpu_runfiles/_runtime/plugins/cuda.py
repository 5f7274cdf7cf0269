"""The plugins on cuBLAS, cuDNN, cuFFT and cuRAND."""

import contextlib
import ctypes
from array import array
from collections.abc import Callable, Iterator
from typing import Any

from gpu_runfiles._runtime.devices.cuda import Gpu
from gpu_runfiles._runtime.kinds import Buffer
from gpu_runfiles._runtime.plugins import operands
from gpu_runfiles._runtime.plugins.operands import Shape
from gpu_runfiles._runtime.stubs import checked, output_of

_ONE, _ZERO = ctypes.pointer(ctypes.c_float(1)), ctypes.pointer(ctypes.c_float(0))


@contextlib.contextmanager
def _handle(
    create: Callable[..., int],
    destroy: Callable[[int], int],
    *arguments: object,
    ctype: Any = ctypes.c_void_p,
) -> Iterator[int]:
    handle = output_of(create, ctype, *arguments)
    try:
        yield handle
    finally:
        destroy(handle)


class _Plugin:
    """Each call has handles of its own, so threads can share a plugin."""

    def __init__(self, device: int = 0) -> None:
        self._gpu = Gpu(device)


class Cublas(_Plugin):
    def matmul(self, a: Buffer, b: Buffer, m: int, n: int, k: int) -> "array[float]":
        left, right, product = operands.for_matmul(a, b, m, n, k)
        cublas = checked("cublas")
        with (
            self._gpu.staged([left, right], [product]) as (at_a, at_b, at_c),
            _handle(cublas.cublasCreate_v2, cublas.cublasDestroy_v2) as handle,
        ):
            # In the default mode, the environment can lower the precision.
            cublas.cublasSetMathMode(handle, cublas.CUBLAS_PEDANTIC_MATH)
            # cuBLAS is column-major, so it sees transposes, and (AB)' is B'A'.
            plain = cublas.CUBLAS_OP_N
            cublas.cublasSgemm_v2(
                handle, plain, plain, n, m, k, _ONE, at_b, n, at_a, k, _ZERO, at_c, n
            )
        return product


class Cudnn(_Plugin):
    def convolve(
        self, images: Buffer, filters: Buffer, image_shape: Shape, filter_shape: Shape
    ) -> "array[float]":
        pixels, weights, result = operands.for_convolve(images, filters, image_shape, filter_shape)
        result_shape = operands.convolved_shape(image_shape, filter_shape)
        cudnn = checked("cudnn")
        layout, real = cudnn.CUDNN_TENSOR_NCHW, cudnn.CUDNN_DATA_FLOAT
        # The one algorithm that takes every shape.
        algorithm = cudnn.CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM

        def new(kind: str) -> contextlib.AbstractContextManager[int]:
            return _handle(
                getattr(cudnn, f"cudnnCreate{kind}"), getattr(cudnn, f"cudnnDestroy{kind}")
            )

        with (
            self._gpu.staged([pixels, weights], [result]) as (at_x, at_w, at_y),
            _handle(cudnn.cudnnCreate, cudnn.cudnnDestroy) as handle,
            new("TensorDescriptor") as x,
            new("FilterDescriptor") as w,
            new("TensorDescriptor") as y,
            new("ConvolutionDescriptor") as convolution,
        ):
            cudnn.cudnnSetTensor4dDescriptor(x, layout, real, *image_shape)
            cudnn.cudnnSetFilter4dDescriptor(w, real, layout, *filter_shape)
            cudnn.cudnnSetTensor4dDescriptor(y, layout, real, *result_shape)
            padding, stride, dilation = (0, 0), (1, 1), (1, 1)
            cudnn.cudnnSetConvolution2dDescriptor(
                convolution, *padding, *stride, *dilation, cudnn.CUDNN_CROSS_CORRELATION, real
            )
            # The default allows TF32.
            cudnn.cudnnSetConvolutionMathType(convolution, cudnn.CUDNN_FMA_MATH)
            size = ctypes.c_size_t()
            cudnn.cudnnGetConvolutionForwardWorkspaceSize(
                handle, x, w, convolution, y, algorithm, ctypes.byref(size)
            )
            with self._gpu.memory(size.value) as workspace:
                method = convolution, algorithm, workspace, size
                cudnn.cudnnConvolutionForward(
                    handle, _ONE, x, at_x, w, at_w, *method, _ZERO, y, at_y
                )
                self._gpu.synchronize()
        return result


class Cufft(_Plugin):
    def transform(self, signal: Buffer, inverse: bool = False) -> "array[float]":
        pairs, result = operands.for_transform(signal)
        cufft = checked("cufft")
        shape = len(pairs) // 2, cufft.CUFFT_C2C, 1
        with (
            self._gpu.staged([pairs], [result]) as (source, target),
            _handle(cufft.cufftPlan1d, cufft.cufftDestroy, *shape, ctype=ctypes.c_int) as plan,
        ):
            direction = cufft.CUFFT_INVERSE if inverse else cufft.CUFFT_FORWARD
            cufft.cufftExecC2C(plan, source, target, direction)
            # The plan owns the work area that the transform is still using.
            self._gpu.synchronize()
        return result


@contextlib.contextmanager
def _generator(create: Callable[..., int], seed: int) -> Iterator[int]:
    curand = checked("curand")
    with _handle(create, curand.curandDestroyGenerator, curand.CURAND_RNG_PSEUDO_DEFAULT) as made:
        curand.curandSetPseudoRandomGeneratorSeed(made, seed)
        yield made


class Curand(_Plugin):
    def uniform(self, count: int, seed: int) -> "array[float]":
        numbers, curand = operands.for_uniform(count, seed), checked("curand")
        with (
            self._gpu.staged([], [numbers]) as (target,),
            _generator(curand.curandCreateGenerator, seed) as generator,
        ):
            curand.curandGenerateUniform(generator, target, count)
            # The generator owns the state that the kernel is still using.
            self._gpu.synchronize()
        return numbers


def uniform_on_host(count: int, seed: int) -> "array[float]":
    """Draws from cuRAND's host generator, which needs no GPU."""
    numbers, curand = operands.for_uniform(count, seed), checked("curand")
    with _generator(curand.curandCreateGeneratorHost, seed) as generator:
        curand.curandGenerateUniform(generator, numbers.buffer_info()[0], count)
    return numbers
