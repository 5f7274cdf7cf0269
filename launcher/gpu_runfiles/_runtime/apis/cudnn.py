"""What we call of cuDNN. The statuses are numbered as they are since cuDNN 9."""

import ctypes

from gpu_runfiles._runtime.api import Api

API = Api(
    library="cudnn",
    headers=("cudnn.h",),
    declarations="""
        cudnnStatus_t cudnnCreate(cudnnHandle_t*);
        cudnnStatus_t cudnnDestroy(cudnnHandle_t);
        cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t*);
        cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t);
        cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t, cudnnTensorFormat_t,
            cudnnDataType_t, int, int, int, int);
        cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t*);
        cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t);
        cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t, cudnnDataType_t,
            cudnnTensorFormat_t, int, int, int, int);
        cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t*);
        cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t);
        cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t, int, int, int,
            int, int, int, cudnnConvolutionMode_t, cudnnDataType_t);
        cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t, cudnnMathType_t);
        cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t,
            cudnnTensorDescriptor_t, cudnnFilterDescriptor_t, cudnnConvolutionDescriptor_t,
            cudnnTensorDescriptor_t, cudnnConvolutionFwdAlgo_t, size_t*);
        cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t, const void*, cudnnTensorDescriptor_t,
            const void*, cudnnFilterDescriptor_t, const void*, cudnnConvolutionDescriptor_t,
            cudnnConvolutionFwdAlgo_t, void*, size_t, const void*, cudnnTensorDescriptor_t,
            void*);
    """,
    types={
        "cudnnStatus_t": ctypes.c_int,
        "cudnnConvolutionFwdAlgo_t": ctypes.c_int,
        "cudnnConvolutionMode_t": ctypes.c_int,
        "cudnnDataType_t": ctypes.c_int,
        "cudnnMathType_t": ctypes.c_int,
        "cudnnTensorFormat_t": ctypes.c_int,
        "cudnnHandle_t": ctypes.c_void_p,
        "cudnnTensorDescriptor_t": ctypes.c_void_p,
        "cudnnFilterDescriptor_t": ctypes.c_void_p,
        "cudnnConvolutionDescriptor_t": ctypes.c_void_p,
    },
    status_type="cudnnStatus_t",
    statuses={
        "CUDNN_STATUS_SUCCESS": 0,
        "CUDNN_STATUS_NOT_INITIALIZED": 1001,
        "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH": 1002,
        "CUDNN_STATUS_SERIALIZATION_VERSION_MISMATCH": 1003,
        "CUDNN_STATUS_DEPRECATED": 1004,
        "CUDNN_STATUS_LICENSE_ERROR": 1005,
        "CUDNN_STATUS_RUNTIME_IN_PROGRESS": 1006,
        "CUDNN_STATUS_RUNTIME_FP_OVERFLOW": 1007,
        "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED": 1008,
        "CUDNN_STATUS_BAD_PARAM": 2000,
        "CUDNN_STATUS_BAD_PARAM_NULL_POINTER": 2002,
        "CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER": 2003,
        "CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED": 2004,
        "CUDNN_STATUS_BAD_PARAM_OUT_OF_BOUND": 2005,
        "CUDNN_STATUS_BAD_PARAM_SIZE_INSUFFICIENT": 2006,
        "CUDNN_STATUS_BAD_PARAM_STREAM_MISMATCH": 2007,
        "CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH": 2008,
        "CUDNN_STATUS_BAD_PARAM_DUPLICATED_ENTRIES": 2009,
        "CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE": 2010,
        "CUDNN_STATUS_BAD_PARAM_CUDA_GRAPH_MISMATCH": 2011,
        "CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE": 2012,
        "CUDNN_STATUS_NOT_SUPPORTED": 3000,
        "CUDNN_STATUS_NOT_SUPPORTED_GRAPH_PATTERN": 3001,
        "CUDNN_STATUS_NOT_SUPPORTED_SHAPE": 3002,
        "CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE": 3003,
        "CUDNN_STATUS_NOT_SUPPORTED_LAYOUT": 3004,
        "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER": 3005,
        "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART": 3006,
        "CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH": 3007,
        "CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING": 3008,
        "CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE": 3009,
        "CUDNN_STATUS_NOT_SUPPORTED_SHARED_MEMORY_INSUFFICIENT": 3010,
        "CUDNN_STATUS_NOT_SUPPORTED_PADDING": 3011,
        "CUDNN_STATUS_NOT_SUPPORTED_BAD_LAUNCH_PARAM": 3012,
        "CUDNN_STATUS_NOT_SUPPORTED_CUDA_GRAPH_NATIVE_API": 3013,
        "CUDNN_STATUS_NOT_SUPPORTED_INVALID_DYNAMIC_SHAPE": 3014,
        "CUDNN_STATUS_INTERNAL_ERROR": 4000,
        "CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED": 4001,
        "CUDNN_STATUS_INTERNAL_ERROR_UNEXPECTED_VALUE": 4002,
        "CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED": 4003,
        "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED": 4004,
        "CUDNN_STATUS_INTERNAL_ERROR_BAD_LAUNCH_PARAM": 4005,
        "CUDNN_STATUS_INTERNAL_ERROR_TEXTURE_CREATION_FAILED": 4006,
        "CUDNN_STATUS_EXECUTION_FAILED": 5000,
        "CUDNN_STATUS_EXECUTION_FAILED_CUDA_DRIVER": 5001,
        "CUDNN_STATUS_EXECUTION_FAILED_CUBLAS": 5002,
        "CUDNN_STATUS_EXECUTION_FAILED_CUDART": 5003,
        "CUDNN_STATUS_EXECUTION_FAILED_CURAND": 5004,
    },
    missing="CUDNN_STATUS_INTERNAL_ERROR",
    constants={
        "CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM": 0,
        "CUDNN_CROSS_CORRELATION": 1,
        "CUDNN_DATA_FLOAT": 0,
        "CUDNN_FMA_MATH": 3,
        "CUDNN_TENSOR_NCHW": 0,
    },
)
