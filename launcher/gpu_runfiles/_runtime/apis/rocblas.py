"""rocBLAS: a matrix product."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="rocblas",
    headers=("rocblas/rocblas.h",),
    declarations="""
        rocblas_status rocblas_create_handle(rocblas_handle*);
        rocblas_status rocblas_destroy_handle(rocblas_handle);
        rocblas_status rocblas_sgemm(rocblas_handle, rocblas_operation, rocblas_operation,
            rocblas_int, rocblas_int, rocblas_int, const float*, const float*, rocblas_int,
            const float*, rocblas_int, const float*, float*, rocblas_int);
    """,
    types={
        "rocblas_handle": ctypes.c_void_p,
        "rocblas_status": ctypes.c_int,
        "rocblas_operation": ctypes.c_int,
        "rocblas_int": ctypes.c_int,
    },
    status_type="rocblas_status",
    statuses={
        "rocblas_status_success": 0,
        "rocblas_status_invalid_handle": 1,
        "rocblas_status_not_implemented": 2,
        "rocblas_status_invalid_pointer": 3,
        "rocblas_status_invalid_size": 4,
        "rocblas_status_memory_error": 5,
        "rocblas_status_internal_error": 6,
        "rocblas_status_perf_degraded": 7,
        "rocblas_status_size_query_mismatch": 8,
        "rocblas_status_size_increased": 9,
        "rocblas_status_size_unchanged": 10,
        "rocblas_status_invalid_value": 11,
        "rocblas_status_continue": 12,
        "rocblas_status_check_numerics_fail": 13,
        "rocblas_status_excluded_from_build": 14,
        "rocblas_status_arch_mismatch": 15,
    },
    missing="rocblas_status_internal_error",
    constants={
        "rocblas_operation_none": 111,
    },
)
