"""The plugins on cuBLAS, cuDNN, cuFFT and cuRAND."""

from array import array
from ctypes import byref, c_int, c_size_t
from typing import Any

from gpu_runfiles._runtime.kinds import Platform
from gpu_runfiles._runtime.plugins import operands
from gpu_runfiles._runtime.plugins.gpu import ONE, ZERO, Call, GpuPlugin
from gpu_runfiles._runtime.plugins.operands import Buffer, Shape
from gpu_runfiles._runtime.stubs import checked


class _Plugin(GpuPlugin):
    _platform = Platform.CUDA


class Cublas(_Plugin):
    def matmul(self, a: Buffer, b: Buffer, m: int, n: int, k: int) -> "array[float]":
        arrays, blas = operands.for_matmul(a, b, m, n, k), checked("cublas")
        with self._call(*arrays) as (call, (left, right, product)):
            handle = call.handle(blas.cublasCreate_v2, blas.cublasDestroy_v2)
            # In the default mode, the environment can lower the precision.
            blas.cublasSetMathMode(handle, blas.CUBLAS_PEDANTIC_MATH)
            # cuBLAS is column-major, so it sees transposes, and (AB)' is B'A'.
            plain = blas.CUBLAS_OP_N
            blas.cublasSgemm_v2(
                handle, plain, plain, n, m, k, ONE, right, n, left, k, ZERO, product, n
            )
        return arrays[-1]


class Cudnn(_Plugin):
    def convolve(
        self, images: Buffer, filters: Buffer, image_shape: Shape, filter_shape: Shape
    ) -> "array[float]":
        arrays = operands.for_convolve(images, filters, image_shape, filter_shape)
        result_shape = operands.convolved_shape(image_shape, filter_shape)
        dnn = checked("cudnn")
        layout, real = dnn.CUDNN_TENSOR_NCHW, dnn.CUDNN_DATA_FLOAT
        # The one algorithm that takes every shape.
        algorithm = dnn.CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM
        with self._call(*arrays) as (call, (pixels, weights, result)):
            handle = call.handle(dnn.cudnnCreate, dnn.cudnnDestroy)
            life = dnn.cudnnCreateTensorDescriptor, dnn.cudnnDestroyTensorDescriptor
            x, y = call.handle(*life), call.handle(*life)
            dnn.cudnnSetTensor4dDescriptor(x, layout, real, *image_shape)
            dnn.cudnnSetTensor4dDescriptor(y, layout, real, *result_shape)
            w = call.handle(dnn.cudnnCreateFilterDescriptor, dnn.cudnnDestroyFilterDescriptor)
            dnn.cudnnSetFilter4dDescriptor(w, real, layout, *filter_shape)
            life = dnn.cudnnCreateConvolutionDescriptor, dnn.cudnnDestroyConvolutionDescriptor
            operation = call.handle(*life)
            padding, stride, dilation = (0, 0), (1, 1), (1, 1)
            dnn.cudnnSetConvolution2dDescriptor(
                operation, *padding, *stride, *dilation, dnn.CUDNN_CROSS_CORRELATION, real
            )
            # The default allows TF32.
            dnn.cudnnSetConvolutionMathType(operation, dnn.CUDNN_FMA_MATH)
            size = c_size_t()
            dnn.cudnnGetConvolutionForwardWorkspaceSize(
                handle, x, w, operation, y, algorithm, byref(size)
            )
            method = operation, algorithm, self._workspace(call, size.value), size
            dnn.cudnnConvolutionForward(
                handle, ONE, x, pixels, w, weights, *method, ZERO, y, result
            )
        return arrays[-1]


class Cufft(_Plugin):
    def transform(self, signal: Buffer, inverse: bool = False) -> "array[float]":
        arrays, fft = operands.for_transform(signal), checked("cufft")
        with self._call(*arrays) as (call, pointers):
            shape = len(arrays[0]) // 2, fft.CUFFT_C2C, 1
            plan = call.handle(fft.cufftPlan1d, fft.cufftDestroy, *shape, ctype=c_int)
            fft.cufftExecC2C(plan, *pointers, fft.CUFFT_INVERSE if inverse else fft.CUFFT_FORWARD)
        return arrays[-1]


def _generate(call: Call, create: Any, pointer: int, count: int, seed: int) -> None:
    rng = checked("curand")
    generator = call.handle(create, rng.curandDestroyGenerator, rng.CURAND_RNG_PSEUDO_DEFAULT)
    rng.curandSetPseudoRandomGeneratorSeed(generator, seed)
    rng.curandGenerateUniform(generator, pointer, count)


class Curand(_Plugin):
    def uniform(self, count: int, seed: int) -> "array[float]":
        numbers, create = operands.for_uniform(count, seed), checked("curand").curandCreateGenerator
        with self._call(numbers) as (call, (pointer,)):
            _generate(call, create, pointer, count, seed)
        return numbers


def uniform_on_host(count: int, seed: int) -> "array[float]":
    """Draws from cuRAND's host generator, which needs no GPU."""
    numbers, create = operands.for_uniform(count, seed), checked("curand").curandCreateGeneratorHost
    with Call() as call:
        _generate(call, create, numbers.buffer_info()[0], count, seed)
    return numbers
