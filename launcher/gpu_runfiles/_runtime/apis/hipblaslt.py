"""hipBLASLt: a matrix product."""

import ctypes

from gpu_runfiles._runtime.api import Api


class HeuristicResult(ctypes.Structure):
    """hipblasLtMatmulHeuristicResult_t."""

    _fields_ = (
        ("algo", ctypes.c_uint64 * 3),
        ("workspaceSize", ctypes.c_size_t),
        ("state", ctypes.c_int),
        ("wavesCount", ctypes.c_float),
        ("reserved", ctypes.c_int * 4),
    )


API = Api(
    library="hipblaslt",
    headers=("hipblaslt/hipblaslt.h",),
    declarations="""
        hipblasStatus_t hipblasLtCreate(hipblasLtHandle_t*);
        hipblasStatus_t hipblasLtDestroy(hipblasLtHandle_t);
        hipblasStatus_t hipblasLtMatrixLayoutCreate(hipblasLtMatrixLayout_t*, hipDataType,
            uint64_t, uint64_t, int64_t);
        hipblasStatus_t hipblasLtMatrixLayoutDestroy(hipblasLtMatrixLayout_t);
        hipblasStatus_t hipblasLtMatmulDescCreate(hipblasLtMatmulDesc_t*, hipblasComputeType_t,
            hipDataType);
        hipblasStatus_t hipblasLtMatmulDescDestroy(hipblasLtMatmulDesc_t);
        hipblasStatus_t hipblasLtMatmulPreferenceCreate(hipblasLtMatmulPreference_t*);
        hipblasStatus_t hipblasLtMatmulPreferenceDestroy(hipblasLtMatmulPreference_t);
        hipblasStatus_t hipblasLtMatmulPreferenceSetAttribute(hipblasLtMatmulPreference_t,
            hipblasLtMatmulPreferenceAttributes_t, const void*, size_t);
        hipblasStatus_t hipblasLtMatmulAlgoGetHeuristic(hipblasLtHandle_t, hipblasLtMatmulDesc_t,
            hipblasLtMatrixLayout_t, hipblasLtMatrixLayout_t, hipblasLtMatrixLayout_t,
            hipblasLtMatrixLayout_t, hipblasLtMatmulPreference_t, int,
            hipblasLtMatmulHeuristicResult_t*, int*);
        hipblasStatus_t hipblasLtMatmul(hipblasLtHandle_t, hipblasLtMatmulDesc_t, const void*,
            const void*, hipblasLtMatrixLayout_t, const void*, hipblasLtMatrixLayout_t,
            const void*, const void*, hipblasLtMatrixLayout_t, void*, hipblasLtMatrixLayout_t,
            const hipblasLtMatmulAlgo_t*, void*, size_t, hipStream_t);
    """,
    types={
        "hipblasLtHandle_t": ctypes.c_void_p,
        "hipblasLtMatrixLayout_t": ctypes.c_void_p,
        "hipblasLtMatmulDesc_t": ctypes.c_void_p,
        "hipblasLtMatmulPreference_t": ctypes.c_void_p,
        "hipStream_t": ctypes.c_void_p,
        "hipblasStatus_t": ctypes.c_int,
        "hipDataType": ctypes.c_int,
        "hipblasComputeType_t": ctypes.c_int,
        "hipblasLtMatmulPreferenceAttributes_t": ctypes.c_int,
    },
    status_type="hipblasStatus_t",
    statuses={
        "HIPBLAS_STATUS_SUCCESS": 0,
        "HIPBLAS_STATUS_NOT_INITIALIZED": 1,
        "HIPBLAS_STATUS_ALLOC_FAILED": 2,
        "HIPBLAS_STATUS_INVALID_VALUE": 3,
        "HIPBLAS_STATUS_MAPPING_ERROR": 4,
        "HIPBLAS_STATUS_EXECUTION_FAILED": 5,
        "HIPBLAS_STATUS_INTERNAL_ERROR": 6,
        "HIPBLAS_STATUS_NOT_SUPPORTED": 7,
        "HIPBLAS_STATUS_ARCH_MISMATCH": 8,
        "HIPBLAS_STATUS_HANDLE_IS_NULLPTR": 9,
        "HIPBLAS_STATUS_INVALID_ENUM": 10,
        "HIPBLAS_STATUS_UNKNOWN": 11,
    },
    missing="HIPBLAS_STATUS_INTERNAL_ERROR",
    constants={
        "HIP_R_32F": 0,
        "HIPBLAS_COMPUTE_32F": 2,
        "HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES": 1,
    },
)
