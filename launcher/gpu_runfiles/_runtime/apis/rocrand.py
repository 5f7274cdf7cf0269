"""rocRAND: uniform numbers."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="rocrand",
    headers=("rocrand/rocrand.h",),
    declarations="""
        rocrand_status rocrand_create_generator(rocrand_generator*, rocrand_rng_type);
        rocrand_status rocrand_destroy_generator(rocrand_generator);
        rocrand_status rocrand_set_seed(rocrand_generator, unsigned long long);
        rocrand_status rocrand_generate_uniform(rocrand_generator, float*, size_t);
    """,
    types={
        "rocrand_generator": ctypes.c_void_p,
        "rocrand_status": ctypes.c_int,
        "rocrand_rng_type": ctypes.c_int,
    },
    status_type="rocrand_status",
    statuses={
        "ROCRAND_STATUS_SUCCESS": 0,
        "ROCRAND_STATUS_VERSION_MISMATCH": 100,
        "ROCRAND_STATUS_NOT_CREATED": 101,
        "ROCRAND_STATUS_ALLOCATION_FAILED": 102,
        "ROCRAND_STATUS_TYPE_ERROR": 103,
        "ROCRAND_STATUS_OUT_OF_RANGE": 104,
        "ROCRAND_STATUS_LENGTH_NOT_MULTIPLE": 105,
        "ROCRAND_STATUS_DOUBLE_PRECISION_REQUIRED": 106,
        "ROCRAND_STATUS_LAUNCH_FAILURE": 107,
        "ROCRAND_STATUS_INTERNAL_ERROR": 108,
    },
    missing="ROCRAND_STATUS_INTERNAL_ERROR",
    constants={
        "ROCRAND_RNG_PSEUDO_DEFAULT": 400,
    },
)
