"""MIOpen: a forward convolution."""

import ctypes

from gpu_runfiles._runtime.api import Api


class AlgorithmPerformance(ctypes.Structure):
    """miopenConvAlgoPerf_t."""

    _fields_ = (("fwd_algo", ctypes.c_int), ("time", ctypes.c_float), ("memory", ctypes.c_size_t))


API = Api(
    library="miopen",
    headers=("miopen/miopen.h",),
    declarations="""
        miopenStatus_t miopenCreate(miopenHandle_t*);
        miopenStatus_t miopenDestroy(miopenHandle_t);
        miopenStatus_t miopenCreateTensorDescriptor(miopenTensorDescriptor_t*);
        miopenStatus_t miopenDestroyTensorDescriptor(miopenTensorDescriptor_t);
        miopenStatus_t miopenSet4dTensorDescriptor(miopenTensorDescriptor_t, miopenDataType_t,
            int, int, int, int);
        miopenStatus_t miopenCreateConvolutionDescriptor(miopenConvolutionDescriptor_t*);
        miopenStatus_t miopenDestroyConvolutionDescriptor(miopenConvolutionDescriptor_t);
        miopenStatus_t miopenInitConvolutionDescriptor(miopenConvolutionDescriptor_t,
            miopenConvolutionMode_t, int, int, int, int, int, int);
        miopenStatus_t miopenConvolutionForwardGetWorkSpaceSize(miopenHandle_t,
            miopenTensorDescriptor_t, miopenTensorDescriptor_t, miopenConvolutionDescriptor_t,
            miopenTensorDescriptor_t, size_t*);
        miopenStatus_t miopenFindConvolutionForwardAlgorithm(miopenHandle_t,
            miopenTensorDescriptor_t, const void*, miopenTensorDescriptor_t, const void*,
            miopenConvolutionDescriptor_t, miopenTensorDescriptor_t, void*, int, int*,
            miopenConvAlgoPerf_t*, void*, size_t, bool);
        miopenStatus_t miopenConvolutionForward(miopenHandle_t, const void*,
            miopenTensorDescriptor_t, const void*, miopenTensorDescriptor_t, const void*,
            miopenConvolutionDescriptor_t, miopenConvFwdAlgorithm_t, const void*,
            miopenTensorDescriptor_t, void*, void*, size_t);
    """,
    types={
        "miopenHandle_t": ctypes.c_void_p,
        "miopenTensorDescriptor_t": ctypes.c_void_p,
        "miopenConvolutionDescriptor_t": ctypes.c_void_p,
        "miopenStatus_t": ctypes.c_int,
        "miopenDataType_t": ctypes.c_int,
        "miopenConvolutionMode_t": ctypes.c_int,
        "miopenConvFwdAlgorithm_t": ctypes.c_int,
    },
    status_type="miopenStatus_t",
    statuses={
        "miopenStatusSuccess": 0,
        "miopenStatusNotInitialized": 1,
        "miopenStatusInvalidValue": 2,
        "miopenStatusBadParm": 3,
        "miopenStatusAllocFailed": 4,
        "miopenStatusInternalError": 5,
        "miopenStatusNotImplemented": 6,
        "miopenStatusUnknownError": 7,
        "miopenStatusUnsupportedOp": 8,
        "miopenStatusGpuOperationsSkipped": 9,
        "miopenStatusVersionMismatch": 10,
    },
    missing="miopenStatusInternalError",
    constants={
        "miopenFloat": 1,
        "miopenConvolution": 0,
    },
)
