"""All of cuFFT, with what CUDA 10 and CUDA 13 have dropped."""

import ctypes

from gpu_runfiles._runtime.api import Api

_CUDA_10 = 10000
_ONLY_BEFORE_CUDA_10 = {"cufftSetCompatibilityMode"}
_ONLY_SINCE_CUDA_10 = {
    "cufftGetPlanPropertyInt64",
    "cufftResetPlanProperty",
    "cufftSetPlanPropertyInt64",
    "cufftXtSetJITCallback",
}


def _has(library: ctypes.CDLL, function: str) -> bool:
    if function not in _ONLY_BEFORE_CUDA_10 | _ONLY_SINCE_CUDA_10:
        return True
    version = ctypes.c_int()
    if library["cufftGetVersion"](ctypes.byref(version)):
        return False
    return function in (_ONLY_BEFORE_CUDA_10 if version.value < _CUDA_10 else _ONLY_SINCE_CUDA_10)


API = Api(
    library="cufft",
    headers=("cufft.h", "cufftXt.h"),
    declarations="""
        cufftResult cufftGetVersion(int*);
        cufftResult cufftGetProperty(libraryPropertyType, int*);
        cufftResult cufftCreate(cufftHandle*);
        cufftResult cufftDestroy(cufftHandle);
        cufftResult cufftPlan1d(cufftHandle*, int, cufftType, int);
        cufftResult cufftPlan2d(cufftHandle*, int, int, cufftType);
        cufftResult cufftPlan3d(cufftHandle*, int, int, int, cufftType);
        cufftResult cufftPlanMany(cufftHandle*, int, int*, int*, int, int, int*, int, int,
            cufftType, int);
        cufftResult cufftEstimate1d(int, cufftType, int, size_t*);
        cufftResult cufftEstimate2d(int, int, cufftType, size_t*);
        cufftResult cufftEstimate3d(int, int, int, cufftType, size_t*);
        cufftResult cufftEstimateMany(int, int*, int*, int, int, int*, int, int, cufftType, int,
            size_t*);
        cufftResult cufftMakePlan1d(cufftHandle, int, cufftType, int, size_t*);
        cufftResult cufftMakePlan2d(cufftHandle, int, int, cufftType, size_t*);
        cufftResult cufftMakePlan3d(cufftHandle, int, int, int, cufftType, size_t*);
        cufftResult cufftMakePlanMany(cufftHandle, int, int*, int*, int, int, int*, int, int,
            cufftType, int, size_t*);
        cufftResult cufftMakePlanMany64(cufftHandle, int, long long*, long long*, long long,
            long long, long long*, long long, long long, cufftType, long long, size_t*);
        cufftResult cufftGetSize1d(cufftHandle, int, cufftType, int, size_t*);
        cufftResult cufftGetSize2d(cufftHandle, int, int, cufftType, size_t*);
        cufftResult cufftGetSize3d(cufftHandle, int, int, int, cufftType, size_t*);
        cufftResult cufftGetSizeMany(cufftHandle, int, int*, int*, int, int, int*, int, int,
            cufftType, int, size_t*);
        cufftResult cufftGetSizeMany64(cufftHandle, int, long long*, long long*, long long,
            long long, long long*, long long, long long, cufftType, long long, size_t*);
        cufftResult cufftGetSize(cufftHandle, size_t*);
        cufftResult cufftSetWorkArea(cufftHandle, void*);
        cufftResult cufftSetAutoAllocation(cufftHandle, int);
        cufftResult cufftSetStream(cufftHandle, cudaStream_t);
        cufftResult cufftSetCompatibilityMode(cufftHandle, cufftCompatibility);
        cufftResult cufftSetPlanPropertyInt64(cufftHandle, cufftProperty, long long);
        cufftResult cufftGetPlanPropertyInt64(cufftHandle, cufftProperty, long long*);
        cufftResult cufftResetPlanProperty(cufftHandle, cufftProperty);
        cufftResult cufftExecC2C(cufftHandle, cufftComplex*, cufftComplex*, int);
        cufftResult cufftExecR2C(cufftHandle, cufftReal*, cufftComplex*);
        cufftResult cufftExecC2R(cufftHandle, cufftComplex*, cufftReal*);
        cufftResult cufftExecZ2Z(cufftHandle, cufftDoubleComplex*, cufftDoubleComplex*, int);
        cufftResult cufftExecD2Z(cufftHandle, cufftDoubleReal*, cufftDoubleComplex*);
        cufftResult cufftExecZ2D(cufftHandle, cufftDoubleComplex*, cufftDoubleReal*);
        cufftResult cufftXtExecDescriptor(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*, int);
        cufftResult cufftXtExecDescriptorC2C(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*, int);
        cufftResult cufftXtExecDescriptorR2C(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*);
        cufftResult cufftXtExecDescriptorC2R(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*);
        cufftResult cufftXtExecDescriptorZ2Z(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*, int);
        cufftResult cufftXtExecDescriptorD2Z(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*);
        cufftResult cufftXtExecDescriptorZ2D(cufftHandle, cudaLibXtDesc*, cudaLibXtDesc*);
        cufftResult cufftXtExec(cufftHandle, void*, void*, int);
        cufftResult cufftXtSetGPUs(cufftHandle, int, int*);
        cufftResult cufftXtMalloc(cufftHandle, cudaLibXtDesc**, cufftXtSubFormat);
        cufftResult cufftXtMemcpy(cufftHandle, void*, void*, cufftXtCopyType);
        cufftResult cufftXtSetWorkArea(cufftHandle, void**);
        cufftResult cufftXtSetWorkAreaPolicy(cufftHandle, cufftXtWorkAreaPolicy, size_t*);
        cufftResult cufftXtQueryPlan(cufftHandle, void*, cufftXtQueryType);
        cufftResult cufftXtSetCallback(cufftHandle, void**, cufftXtCallbackType, void**);
        cufftResult cufftXtClearCallback(cufftHandle, cufftXtCallbackType);
        cufftResult cufftXtSetCallbackSharedSize(cufftHandle, cufftXtCallbackType, size_t);
        cufftResult cufftXtSetJITCallback(cufftHandle, const char*, const void*, size_t,
            cufftXtCallbackType, void**);
        cufftResult cufftXtFree(cudaLibXtDesc*);
        cufftResult cufftXtMakePlanMany(cufftHandle, int, long long*, long long*, long long,
            long long, cudaDataType, long long*, long long, long long, cudaDataType, long long,
            size_t*, cudaDataType);
        cufftResult cufftXtGetSizeMany(cufftHandle, int, long long*, long long*, long long,
            long long, cudaDataType, long long*, long long, long long, cudaDataType, long long,
            size_t*, cudaDataType);
    """,
    types={
        "cufftResult": ctypes.c_int,
        "cudaDataType": ctypes.c_int,
        "cufftCompatibility": ctypes.c_int,
        "cufftHandle": ctypes.c_int,
        "cufftProperty": ctypes.c_int,
        "cufftType": ctypes.c_int,
        "cufftXtCallbackType": ctypes.c_int,
        "cufftXtCopyType": ctypes.c_int,
        "cufftXtQueryType": ctypes.c_int,
        "cufftXtSubFormat": ctypes.c_int,
        "cufftXtWorkAreaPolicy": ctypes.c_int,
        "libraryPropertyType": ctypes.c_int,
        "cudaStream_t": ctypes.c_void_p,
    },
    status_type="cufftResult",
    statuses={
        "CUFFT_SUCCESS": 0,
        "CUFFT_INVALID_PLAN": 1,
        "CUFFT_ALLOC_FAILED": 2,
        "CUFFT_INVALID_TYPE": 3,
        "CUFFT_INVALID_VALUE": 4,
        "CUFFT_INTERNAL_ERROR": 5,
        "CUFFT_EXEC_FAILED": 6,
        "CUFFT_SETUP_FAILED": 7,
        "CUFFT_INVALID_SIZE": 8,
        "CUFFT_UNALIGNED_DATA": 9,
        "CUFFT_INCOMPLETE_PARAMETER_LIST": 10,
        "CUFFT_INVALID_DEVICE": 11,
        "CUFFT_PARSE_ERROR": 12,
        "CUFFT_NO_WORKSPACE": 13,
        "CUFFT_NOT_IMPLEMENTED": 14,
        "CUFFT_LICENSE_ERROR": 15,
        "CUFFT_NOT_SUPPORTED": 16,
        "CUFFT_MISSING_DEPENDENCY": 17,
        "CUFFT_NVRTC_FAILURE": 18,
        "CUFFT_NVJITLINK_FAILURE": 19,
        "CUFFT_NVSHMEM_FAILURE": 20,
    },
    missing="CUFFT_INTERNAL_ERROR",
    constants={
        "CUFFT_FORWARD": -1,
        "CUFFT_INVERSE": 1,
        "CUFFT_PLAN_NULL": -1,
        "CUFFT_C2C": 41,
        "CUFFT_R2C": 42,
        "CUFFT_C2R": 44,
        "CUFFT_Z2Z": 105,
        "CUFFT_D2Z": 106,
        "CUFFT_Z2D": 108,
        "CUFFT_COMPATIBILITY_FFTW_PADDING": 1,
        "CUFFT_COMPATIBILITY_DEFAULT": 1,
        "CUFFT_XT_FORMAT_INPUT": 0,
        "CUFFT_XT_FORMAT_OUTPUT": 1,
        "CUFFT_XT_FORMAT_INPLACE": 2,
        "CUFFT_XT_FORMAT_INPLACE_SHUFFLED": 3,
        "CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED": 4,
        "CUFFT_XT_FORMAT_DISTRIBUTED_INPUT": 5,
        "CUFFT_XT_FORMAT_DISTRIBUTED_OUTPUT": 6,
        "CUFFT_COPY_HOST_TO_DEVICE": 0,
        "CUFFT_COPY_DEVICE_TO_HOST": 1,
        "CUFFT_COPY_DEVICE_TO_DEVICE": 2,
        "CUFFT_QUERY_1D_FACTORS": 0,
        "CUFFT_WORKAREA_MINIMAL": 0,
        "CUFFT_WORKAREA_USER": 1,
        "CUFFT_WORKAREA_PERFORMANCE": 2,
        "CUFFT_CB_LD_COMPLEX": 0,
        "CUFFT_CB_LD_COMPLEX_DOUBLE": 1,
        "CUFFT_CB_LD_REAL": 2,
        "CUFFT_CB_LD_REAL_DOUBLE": 3,
        "CUFFT_CB_ST_COMPLEX": 4,
        "CUFFT_CB_ST_COMPLEX_DOUBLE": 5,
        "CUFFT_CB_ST_REAL": 6,
        "CUFFT_CB_ST_REAL_DOUBLE": 7,
        "NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT": 1,
        "NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS": 2,
        "MAJOR_VERSION": 0,
        "MINOR_VERSION": 1,
        "PATCH_LEVEL": 2,
    },
    has=_has,
)
