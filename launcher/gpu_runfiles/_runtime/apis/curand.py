"""What we call of cuRAND."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="curand",
    headers=("curand.h",),
    declarations="""
        curandStatus_t curandCreateGenerator(curandGenerator_t*, curandRngType_t);
        curandStatus_t curandCreateGeneratorHost(curandGenerator_t*, curandRngType_t);
        curandStatus_t curandDestroyGenerator(curandGenerator_t);
        curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t, unsigned long long);
        curandStatus_t curandGenerateUniform(curandGenerator_t, float*, size_t);
    """,
    types={
        "curandStatus_t": ctypes.c_int,
        "curandRngType_t": ctypes.c_int,
        "curandGenerator_t": ctypes.c_void_p,
    },
    status_type="curandStatus_t",
    statuses={
        "CURAND_STATUS_SUCCESS": 0,
        "CURAND_STATUS_VERSION_MISMATCH": 100,
        "CURAND_STATUS_NOT_INITIALIZED": 101,
        "CURAND_STATUS_ALLOCATION_FAILED": 102,
        "CURAND_STATUS_TYPE_ERROR": 103,
        "CURAND_STATUS_OUT_OF_RANGE": 104,
        "CURAND_STATUS_LENGTH_NOT_MULTIPLE": 105,
        "CURAND_STATUS_DOUBLE_PRECISION_REQUIRED": 106,
        "CURAND_STATUS_LAUNCH_FAILURE": 201,
        "CURAND_STATUS_PREEXISTING_FAILURE": 202,
        "CURAND_STATUS_INITIALIZATION_FAILED": 203,
        "CURAND_STATUS_ARCH_MISMATCH": 204,
        "CURAND_STATUS_INTERNAL_ERROR": 999,
    },
    missing="CURAND_STATUS_INTERNAL_ERROR",
    constants={
        "CURAND_RNG_PSEUDO_DEFAULT": 100,
    },
)
