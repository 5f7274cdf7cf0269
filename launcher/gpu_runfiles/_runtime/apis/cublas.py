"""What we call of cuBLAS."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="cublas",
    headers=("cublas_v2.h",),
    declarations="""
        cublasStatus_t cublasCreate_v2(cublasHandle_t*);
        cublasStatus_t cublasDestroy_v2(cublasHandle_t);
        cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t);
        cublasStatus_t cublasSgemm_v2(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
            int, int, const float*, const float*, int, const float*, int, const float*, float*,
            int);
    """,
    types={
        "cublasStatus_t": ctypes.c_int,
        "cublasMath_t": ctypes.c_int,
        "cublasOperation_t": ctypes.c_int,
        "cublasHandle_t": ctypes.c_void_p,
    },
    status_type="cublasStatus_t",
    statuses={
        "CUBLAS_STATUS_SUCCESS": 0,
        "CUBLAS_STATUS_NOT_INITIALIZED": 1,
        "CUBLAS_STATUS_ALLOC_FAILED": 3,
        "CUBLAS_STATUS_INVALID_VALUE": 7,
        "CUBLAS_STATUS_ARCH_MISMATCH": 8,
        "CUBLAS_STATUS_MAPPING_ERROR": 11,
        "CUBLAS_STATUS_EXECUTION_FAILED": 13,
        "CUBLAS_STATUS_INTERNAL_ERROR": 14,
        "CUBLAS_STATUS_NOT_SUPPORTED": 15,
        "CUBLAS_STATUS_LICENSE_ERROR": 16,
    },
    missing="CUBLAS_STATUS_INTERNAL_ERROR",
    constants={
        "CUBLAS_OP_N": 0,
        "CUBLAS_OP_T": 1,
        "CUBLAS_PEDANTIC_MATH": 2,
    },
)
