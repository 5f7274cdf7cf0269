"""What we call of the CUDA driver."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="cuda",
    headers=("cuda.h",),
    declarations="""
        CUresult cuInit(unsigned int);
        CUresult cuDriverGetVersion(int*);
        CUresult cuDeviceGetCount(int*);
        CUresult cuDeviceGet(CUdevice*, int);
        CUresult cuDeviceGetAttribute(int*, CUdevice_attribute, CUdevice);
        CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice);
        CUresult cuCtxPushCurrent_v2(CUcontext);
        CUresult cuCtxPopCurrent_v2(CUcontext*);
        CUresult cuCtxSynchronize();
        CUresult cuMemAlloc_v2(CUdeviceptr*, size_t);
        CUresult cuMemFree_v2(CUdeviceptr);
        CUresult cuMemcpyHtoD_v2(CUdeviceptr, const void*, size_t);
        CUresult cuMemcpyDtoH_v2(void*, CUdeviceptr, size_t);
        CUresult cuStreamSynchronize(CUstream);
        CUresult cuModuleLoadData(CUmodule*, const void*);
        CUresult cuModuleUnload(CUmodule);
        CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char*);
        CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int);
        CUresult cuFuncSetCacheConfig(CUfunction, CUfunc_cache);
        CUresult cuLaunchKernel(CUfunction, unsigned int, unsigned int, unsigned int,
            unsigned int, unsigned int, unsigned int, unsigned int, CUstream, void**, void**);
    """,
    types={
        "CUresult": ctypes.c_int,
        "CUdevice": ctypes.c_int,
        "CUdevice_attribute": ctypes.c_int,
        "CUfunction_attribute": ctypes.c_int,
        "CUfunc_cache": ctypes.c_int,
        "CUcontext": ctypes.c_void_p,
        "CUfunction": ctypes.c_void_p,
        "CUmodule": ctypes.c_void_p,
        "CUstream": ctypes.c_void_p,
        "CUdeviceptr": ctypes.c_ulonglong,
    },
    status_type="CUresult",
    statuses={
        "CUDA_SUCCESS": 0,
        "CUDA_ERROR_INVALID_VALUE": 1,
        "CUDA_ERROR_OUT_OF_MEMORY": 2,
        "CUDA_ERROR_NOT_INITIALIZED": 3,
        "CUDA_ERROR_DEINITIALIZED": 4,
        "CUDA_ERROR_STUB_LIBRARY": 34,
        "CUDA_ERROR_DEVICE_UNAVAILABLE": 46,
        "CUDA_ERROR_NO_DEVICE": 100,
        "CUDA_ERROR_INVALID_DEVICE": 101,
        "CUDA_ERROR_INVALID_IMAGE": 200,
        "CUDA_ERROR_INVALID_CONTEXT": 201,
        "CUDA_ERROR_NO_BINARY_FOR_GPU": 209,
        "CUDA_ERROR_ECC_UNCORRECTABLE": 214,
        "CUDA_ERROR_INVALID_PTX": 218,
        "CUDA_ERROR_JIT_COMPILER_NOT_FOUND": 221,
        "CUDA_ERROR_UNSUPPORTED_PTX_VERSION": 222,
        "CUDA_ERROR_INVALID_SOURCE": 300,
        "CUDA_ERROR_FILE_NOT_FOUND": 301,
        "CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND": 302,
        "CUDA_ERROR_SHARED_OBJECT_INIT_FAILED": 303,
        "CUDA_ERROR_OPERATING_SYSTEM": 304,
        "CUDA_ERROR_INVALID_HANDLE": 400,
        "CUDA_ERROR_NOT_FOUND": 500,
        "CUDA_ERROR_NOT_READY": 600,
        "CUDA_ERROR_ILLEGAL_ADDRESS": 700,
        "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES": 701,
        "CUDA_ERROR_LAUNCH_TIMEOUT": 702,
        "CUDA_ERROR_CONTEXT_IS_DESTROYED": 709,
        "CUDA_ERROR_ASSERT": 710,
        "CUDA_ERROR_ILLEGAL_INSTRUCTION": 715,
        "CUDA_ERROR_MISALIGNED_ADDRESS": 716,
        "CUDA_ERROR_LAUNCH_FAILED": 719,
        "CUDA_ERROR_NOT_PERMITTED": 800,
        "CUDA_ERROR_NOT_SUPPORTED": 801,
        "CUDA_ERROR_SYSTEM_NOT_READY": 802,
        "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH": 803,
        "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE": 804,
        "CUDA_ERROR_UNKNOWN": 999,
    },
    missing="CUDA_ERROR_SHARED_OBJECT_INIT_FAILED",
    constants={
        "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": 75,
        "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": 76,
        "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": 8,
        "CU_FUNC_CACHE_PREFER_NONE": 0,
        "CU_FUNC_CACHE_PREFER_SHARED": 1,
        "CU_FUNC_CACHE_PREFER_L1": 2,
        "CU_FUNC_CACHE_PREFER_EQUAL": 3,
    },
)
