"""HIP: devices, memory and modules."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="hip",
    headers=("hip/hip_runtime_api.h",),
    declarations="""
        hipError_t hipGetDeviceCount(int*);
        hipError_t hipGetDevice(int*);
        hipError_t hipSetDevice(int);
        hipError_t hipDeviceSynchronize();
        hipError_t hipStreamSynchronize(hipStream_t);
        hipError_t hipMalloc(void**, size_t);
        hipError_t hipFree(void*);
        hipError_t hipMemcpy(void*, const void*, size_t, hipMemcpyKind);
        hipError_t hipModuleLoadData(hipModule_t*, const void*);
        hipError_t hipModuleUnload(hipModule_t);
        hipError_t hipModuleGetFunction(hipFunction_t*, hipModule_t, const char*);
        hipError_t hipFuncSetCacheConfig(const void*, hipFuncCache_t);
        hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned int, unsigned int, unsigned int,
            unsigned int, unsigned int, unsigned int, unsigned int, hipStream_t, void**, void**);
    """,
    types={
        "hipModule_t": ctypes.c_void_p,
        "hipFunction_t": ctypes.c_void_p,
        "hipStream_t": ctypes.c_void_p,
        "hipError_t": ctypes.c_int,
        "hipMemcpyKind": ctypes.c_int,
        "hipFuncCache_t": ctypes.c_int,
    },
    status_type="hipError_t",
    statuses={
        "hipSuccess": 0,
        "hipErrorInvalidValue": 1,
        "hipErrorOutOfMemory": 2,
        "hipErrorNotInitialized": 3,
        "hipErrorDeinitialized": 4,
        "hipErrorInvalidConfiguration": 9,
        "hipErrorInvalidDevicePointer": 17,
        "hipErrorInvalidMemcpyDirection": 21,
        "hipErrorInsufficientDriver": 35,
        "hipErrorPriorLaunchFailure": 53,
        "hipErrorInvalidDeviceFunction": 98,
        "hipErrorNoDevice": 100,
        "hipErrorInvalidDevice": 101,
        "hipErrorInvalidImage": 200,
        "hipErrorInvalidContext": 201,
        "hipErrorNoBinaryForGpu": 209,
        "hipErrorECCNotCorrectable": 214,
        "hipErrorInvalidKernelFile": 218,
        "hipErrorInvalidSource": 300,
        "hipErrorFileNotFound": 301,
        "hipErrorSharedObjectSymbolNotFound": 302,
        "hipErrorSharedObjectInitFailed": 303,
        "hipErrorOperatingSystem": 304,
        "hipErrorInvalidHandle": 400,
        "hipErrorIllegalState": 401,
        "hipErrorNotFound": 500,
        "hipErrorNotReady": 600,
        "hipErrorIllegalAddress": 700,
        "hipErrorLaunchOutOfResources": 701,
        "hipErrorLaunchTimeOut": 702,
        "hipErrorContextIsDestroyed": 709,
        "hipErrorAssert": 710,
        "hipErrorLaunchFailure": 719,
        "hipErrorNotSupported": 801,
        "hipErrorStreamCaptureUnsupported": 900,
        "hipErrorUnknown": 999,
        "hipErrorRuntimeMemory": 1052,
        "hipErrorRuntimeOther": 1053,
    },
    missing="hipErrorSharedObjectInitFailed",
    constants={
        "hipMemcpyHostToDevice": 1,
        "hipMemcpyDeviceToHost": 2,
        "hipFuncCachePreferNone": 0,
        "hipFuncCachePreferShared": 1,
        "hipFuncCachePreferL1": 2,
        "hipFuncCachePreferEqual": 3,
    },
)
