"""hiprtc: source to a code object."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="hiprtc",
    headers=("hip/hiprtc.h",),
    declarations="""
        hiprtcResult hiprtcCreateProgram(hiprtcProgram*, const char*, const char*, int,
            const char**, const char**);
        hiprtcResult hiprtcDestroyProgram(hiprtcProgram*);
        hiprtcResult hiprtcCompileProgram(hiprtcProgram, int, const char**);
        hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram, size_t*);
        hiprtcResult hiprtcGetProgramLog(hiprtcProgram, char*);
        hiprtcResult hiprtcGetCodeSize(hiprtcProgram, size_t*);
        hiprtcResult hiprtcGetCode(hiprtcProgram, char*);
    """,
    types={
        "hiprtcProgram": ctypes.c_void_p,
        "hiprtcResult": ctypes.c_int,
    },
    status_type="hiprtcResult",
    statuses={
        "HIPRTC_SUCCESS": 0,
        "HIPRTC_ERROR_OUT_OF_MEMORY": 1,
        "HIPRTC_ERROR_PROGRAM_CREATION_FAILURE": 2,
        "HIPRTC_ERROR_INVALID_INPUT": 3,
        "HIPRTC_ERROR_INVALID_PROGRAM": 4,
        "HIPRTC_ERROR_INVALID_OPTION": 5,
        "HIPRTC_ERROR_COMPILATION": 6,
        "HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE": 7,
        "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION": 8,
        "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION": 9,
        "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID": 10,
        "HIPRTC_ERROR_INTERNAL_ERROR": 11,
        "HIPRTC_ERROR_LINKING": 100,
    },
    missing="HIPRTC_ERROR_INTERNAL_ERROR",
)
