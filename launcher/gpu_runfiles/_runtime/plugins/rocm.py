"""The plugins for AMD's libraries."""

import functools
from array import array
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p, sizeof
from typing import Any

from gpu_runfiles._runtime.apis.hipblaslt import HeuristicResult
from gpu_runfiles._runtime.apis.miopen import AlgorithmPerformance
from gpu_runfiles._runtime.kinds import Platform
from gpu_runfiles._runtime.plugins import operands
from gpu_runfiles._runtime.plugins.gpu import ONE, ZERO, Call, GpuPlugin
from gpu_runfiles._runtime.plugins.operands import Buffer, Shape
from gpu_runfiles._runtime.stubs import GpuError, checked

_LARGEST_WORKSPACE = 32 << 20


class _Plugin(GpuPlugin):
    _platform = Platform.ROCM


class Rocblas(_Plugin):
    def matmul(self, a: Buffer, b: Buffer, m: int, n: int, k: int) -> "array[float]":
        arrays, blas = operands.for_matmul(a, b, m, n, k), checked("rocblas")
        with self._call(*arrays) as (call, (left, right, product)):
            handle = call.handle(blas.rocblas_create_handle, blas.rocblas_destroy_handle)
            plain = blas.rocblas_operation_none
            # Read by columns, each matrix is its transpose, and (AB)' is B'A'.
            blas.rocblas_sgemm(
                handle, plain, plain, n, m, k, ONE, right, n, left, k, ZERO, product, n
            )
        return arrays[-1]


class Hipblaslt(_Plugin):
    def matmul(self, a: Buffer, b: Buffer, m: int, n: int, k: int) -> "array[float]":
        arrays, lt = operands.for_matmul(a, b, m, n, k), checked("hipblaslt")
        with self._call(*arrays) as (call, (left, right, product)):
            handle = call.handle(lt.hipblasLtCreate, lt.hipblasLtDestroy)
            life = lt.hipblasLtMatmulDescCreate, lt.hipblasLtMatmulDescDestroy
            operation = call.handle(*life, lt.HIPBLAS_COMPUTE_32F, lt.HIP_R_32F)
            # Read by columns, each matrix is its transpose, and (AB)' is B'A'.
            life = lt.hipblasLtMatrixLayoutCreate, lt.hipblasLtMatrixLayoutDestroy
            first, second, result = (
                call.handle(*life, lt.HIP_R_32F, rows, columns, rows)
                for rows, columns in ((n, k), (k, m), (n, m))
            )
            best = self._algorithm(call, handle, operation, first, second, result, result)
            factors = ONE, right, first, left, second
            sums = ZERO, product, result, product, result
            workspace = self._workspace(call, best.workspaceSize), best.workspaceSize
            lt.hipblasLtMatmul(handle, operation, *factors, *sums, best.algo, *workspace, None)
        return arrays[-1]

    @staticmethod
    def _algorithm(call: Call, *problem: int) -> HeuristicResult:
        lt, limit = checked("hipblaslt"), c_uint64(_LARGEST_WORKSPACE)
        requirement = call.handle(
            lt.hipblasLtMatmulPreferenceCreate, lt.hipblasLtMatmulPreferenceDestroy
        )
        attribute = lt.HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES
        lt.hipblasLtMatmulPreferenceSetAttribute(
            requirement, attribute, byref(limit), sizeof(limit)
        )
        best, count = HeuristicResult(), c_int()
        lt.hipblasLtMatmulAlgoGetHeuristic(*problem, requirement, 1, byref(best), byref(count))
        if not count.value:
            raise GpuError(
                "hipblasLtMatmulAlgoGetHeuristic",
                lt.HIPBLAS_STATUS_NOT_SUPPORTED,
                "HIPBLAS_STATUS_NOT_SUPPORTED",
                "It found no algorithm. Does the SDK have kernels for this GPU's gfx?",
            )
        return best


class Miopen(_Plugin):
    def convolve(
        self, images: Buffer, filters: Buffer, image_shape: Shape, filter_shape: Shape
    ) -> "array[float]":
        arrays = operands.for_convolve(images, filters, image_shape, filter_shape)
        shapes = image_shape, filter_shape, operands.convolved_shape(image_shape, filter_shape)
        dnn = checked("miopen")
        with self._call(*arrays) as (call, (pixels, weights, result)):
            handle = call.handle(dnn.miopenCreate, dnn.miopenDestroy)
            life = dnn.miopenCreateTensorDescriptor, dnn.miopenDestroyTensorDescriptor
            x, w, y = (call.handle(*life) for _ in shapes)
            for tensor, shape in zip((x, w, y), shapes, strict=True):
                dnn.miopenSet4dTensorDescriptor(tensor, dnn.miopenFloat, *shape)
            life = dnn.miopenCreateConvolutionDescriptor, dnn.miopenDestroyConvolutionDescriptor
            operation = call.handle(*life)
            # Despite its name, this mode cross-correlates. Then padding, stride and dilation.
            dnn.miopenInitConvolutionDescriptor(operation, dnn.miopenConvolution, 0, 0, 1, 1, 1, 1)
            size, best, count = c_size_t(), AlgorithmPerformance(), c_int()
            dnn.miopenConvolutionForwardGetWorkSpaceSize(handle, w, x, operation, y, byref(size))
            workspace = self._workspace(call, size.value), size
            given = x, pixels, w, weights, operation
            # MIOpen runs only an algorithm that this search has prepared. Finding none is an error.
            dnn.miopenFindConvolutionForwardAlgorithm(
                handle, *given, y, result, 1, byref(count), byref(best), *workspace, False
            )
            dnn.miopenConvolutionForward(
                handle, ONE, *given, best.fwd_algo, ZERO, y, result, *workspace
            )
        return arrays[-1]


@functools.cache
def _rocfft() -> Any:
    fft = checked("rocfft")
    # rocfft_cleanup is never called, since it would end rocFFT for the rest of the process too.
    fft.rocfft_setup()
    return fft


class Rocfft(_Plugin):
    def transform(self, signal: Buffer, inverse: bool = False) -> "array[float]":
        arrays = operands.for_transform(signal)
        with self._call(*arrays) as (call, pointers):
            fft, size = _rocfft(), c_size_t()
            plan = call.handle(
                fft.rocfft_plan_create,
                fft.rocfft_plan_destroy,
                fft.rocfft_placement_notinplace,
                fft.rocfft_transform_type_complex_inverse
                if inverse
                else fft.rocfft_transform_type_complex_forward,
                fft.rocfft_precision_single,
                1,
                byref(c_size_t(len(arrays[0]) // 2)),
                1,
                None,
            )
            info = call.handle(fft.rocfft_execution_info_create, fft.rocfft_execution_info_destroy)
            fft.rocfft_plan_get_work_buffer_size(plan, byref(size))
            if workspace := self._workspace(call, size.value):
                fft.rocfft_execution_info_set_work_buffer(info, workspace, size)
            fft.rocfft_execute(plan, *(byref(c_void_p(each)) for each in pointers), info)
        return arrays[-1]


class Rocrand(_Plugin):
    def uniform(self, count: int, seed: int) -> "array[float]":
        numbers, rng = operands.for_uniform(count, seed), checked("rocrand")
        with self._call(numbers) as (call, (pointer,)):
            life = rng.rocrand_create_generator, rng.rocrand_destroy_generator
            generator = call.handle(*life, rng.ROCRAND_RNG_PSEUDO_DEFAULT)
            rng.rocrand_set_seed(generator, seed)
            rng.rocrand_generate_uniform(generator, pointer, count)
        return numbers
