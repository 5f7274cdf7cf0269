"""Cases for the rules that both Starlark and Python need. Python reads this file too."""

SHARED_LIBRARIES = {
    "Kernels.so-000-gfx942.hsaco": False,
    "_C.cpython-311-x86_64-linux-gnu.so": True,
    "lib.so.1/README": False,
    "libcudart.1a2b3c4d.so.13": True,
    "libcudart.so": True,
    "libcudart.so.13.0.96": True,
    "libcudart.so.debug": False,
    "libcudart_static.a": False,
}

GPU_LIBRARIES = {
    "libMIOpen.so.1": True,
    "libcuda.so.1": False,
    "libcudart.1a2b3c4d.so.13": False,
    "libcudart.so": True,
    "libcudart.son": False,
    "libcudnn_graph.so.9": True,
    "libcurl.so.4": False,
}

LINK_STUBS = {
    "/lib/libcuda.so.1": False,
    "/lib/mystubs/libcuda.so": False,
    "/lib/stubs.d/libcuda.so": False,
    "/lib/stubs/libcuda.so": True,
    "/stubs/deeper/libcuda.so.1": True,
}

ARCHITECTURES = {
    "Kernels.so-000-gfx90a-xnack+.hsaco": ["gfx90a"],
    "TensileLibrary_Type_SS_fallback.dat": [],
    "gfx1100/TensileLibrary_lazy_gfx1201.dat": ["gfx1100", "gfx1201"],
    "gfx11-generic.co": [],
    "gfx110": [],
    "gfx803_36.HIP.fdb.txt": ["gfx803"],
    "gfx90a68.db": ["gfx90a"],
    "gfx942130.HIP.fdb.txt": ["gfx942"],
    "gfx94X": [],
    "gfxabc_gfx": [],
}

ROOTS = {
    "sdk/extras/CUPTI/lib64": "sdk",
    "sdk/lib": "sdk",
    "sdk/lib/rocblas": "sdk/lib/rocblas",
    "sdk/library": "sdk/library",
    "sdk/nvvm/lib64": "sdk",
    "sdk/targets/x86_64-linux/lib": "sdk",
    "sdk/usr/lib/x86_64-linux-gnu": "sdk/usr",
    "lib": "lib",
}

_SITE = "wheel/site-packages/nvidia/"

#: Files of wheels, each with its places in their one root.
WHEEL_ROOTS = [
    {
        _SITE + "__init__.py": [],
        _SITE + "cuda_nvcc/__init__.py": [],
        _SITE + "cuda_nvcc/bin/ptxas": ["bin/ptxas"],
        _SITE + "cuda_runtime/lib/libcudadevrt.a": ["lib/libcudadevrt.a", "lib64/libcudadevrt.a"],
        _SITE + "cuda_runtime/lib/libcudart.so.12": ["lib/libcudart.so.12", "lib64/libcudart.so.12", "lib/libcudart.so", "lib64/libcudart.so"],
        _SITE + "cuda_runtime/lib/stubs/libcuda.so": [],
        _SITE + "cupti/lib/libcheckpoint.so": ["lib/libcheckpoint.so", "lib64/libcheckpoint.so"],
        _SITE + "cupti/lib/README": [],
        "torch/site-packages/torch/include/torch.h": [],
    },
    {
        _SITE + "cu13/include/cuda.h": ["include/cuda.h"],
        _SITE + "cu13/lib/libcudart.so.13": ["lib/libcudart.so.13", "lib64/libcudart.so.13", "lib/libcudart.so", "lib64/libcudart.so"],
        _SITE + "cuda_runtime/include/only_12.h": [],
        _SITE + "cuda_runtime/lib/libcudart.so.12": [],
        _SITE + "cudnn/include/cuda.h": [],
        _SITE + "cudnn/include/cudnn.h": ["include/cudnn.h"],
    },
]
