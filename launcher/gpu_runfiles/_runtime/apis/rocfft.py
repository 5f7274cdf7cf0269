"""rocFFT: a complex transform."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="rocfft",
    headers=("rocfft/rocfft.h",),
    declarations="""
        rocfft_status rocfft_setup();
        rocfft_status rocfft_plan_create(rocfft_plan*, rocfft_result_placement,
            rocfft_transform_type, rocfft_precision, size_t, const size_t*, size_t,
            rocfft_plan_description);
        rocfft_status rocfft_plan_destroy(rocfft_plan);
        rocfft_status rocfft_plan_get_work_buffer_size(rocfft_plan, size_t*);
        rocfft_status rocfft_execution_info_create(rocfft_execution_info*);
        rocfft_status rocfft_execution_info_destroy(rocfft_execution_info);
        rocfft_status rocfft_execution_info_set_work_buffer(rocfft_execution_info, void*, size_t);
        rocfft_status rocfft_execute(rocfft_plan, void**, void**, rocfft_execution_info);
    """,
    types={
        "rocfft_plan": ctypes.c_void_p,
        "rocfft_plan_description": ctypes.c_void_p,
        "rocfft_execution_info": ctypes.c_void_p,
        "rocfft_status": ctypes.c_int,
        "rocfft_result_placement": ctypes.c_int,
        "rocfft_transform_type": ctypes.c_int,
        "rocfft_precision": ctypes.c_int,
    },
    status_type="rocfft_status",
    statuses={
        "rocfft_status_success": 0,
        "rocfft_status_failure": 1,
        "rocfft_status_invalid_arg_value": 2,
        "rocfft_status_invalid_dimensions": 3,
        "rocfft_status_invalid_array_type": 4,
        "rocfft_status_invalid_strides": 5,
        "rocfft_status_invalid_distance": 6,
        "rocfft_status_invalid_offset": 7,
        "rocfft_status_invalid_work_buffer": 8,
    },
    missing="rocfft_status_failure",
    constants={
        "rocfft_placement_notinplace": 1,
        "rocfft_transform_type_complex_forward": 0,
        "rocfft_transform_type_complex_inverse": 1,
        "rocfft_precision_single": 0,
    },
)
