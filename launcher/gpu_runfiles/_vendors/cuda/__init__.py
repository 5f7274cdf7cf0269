"""NVIDIA's CUDA."""

from gpu_runfiles._formats.names import Family
from gpu_runfiles._vendors.cuda.compiler import COMPILER
from gpu_runfiles._vendors.cuda.devices import DEVICES, DRIVER
from gpu_runfiles._vendors.model import Component, Export, Layout, MergedRoot, Vendor, removed

_LAYOUT = Layout(
    wheel_roots=("nvidia/*", "cusparselt", "cutensor"),
    wheel_names=r"cuda-toolkit|nvidia-(?!cudnn-frontend|cutlass)(?:cu|nccl|npp|nv).+",
    wheel_libraries=("tensorrt_libs", "cuquantum"),
    wheel_words=("cuda", "nvidia"),
    # From CUDA 13 on the toolkit's wheels share one folder, such as cu13.
    merged_root=MergedRoot("nvidia", "cu", ("cudnn", "cusparselt", "nccl", "nvshmem")),
    usual_place="/usr/local/cuda",
    system_roots=("usr/local/cuda*",),
    tool_folders=("nsight*", "Nsight*", "compute-sanitizer", "libnvvp"),
    main_header="include/cuda_runtime.h",
    top_folders=("nvvm",),
    library_parents=("targets/*", "nvvm", "extras/CUPTI"),
)
_NPP = """
    libnppial libnppicc libnppidei libnppif libnppig libnppim libnppist libnppisu libnppitc libnpps
"""
_COMPILER_PACKAGES = "nvcc|nvvm|crt|cccl|nvptxcompiler|cuobjdump|cuxxfilt|nvdisasm|nvprune"
_COMPILER_FILES = r"(?P<value>)(?:bin/ptxas|nvvm/libdevice/libdevice[^/]*\.bc)"


def _packages(names: str) -> str:
    """Matches cuda_nvrtc, cuda-nvrtc-dev-12-8, nvidia-cuda-nvrtc-cu12, libnvrtc12 and the like."""
    return (
        rf"(?:nvidia-)?(?:cuda[-_]|lib)?(?:{names})[\d.]*"
        r"(?:-(?:dev|headers|impl|tools))?(?:-cuda|-cu\d+)?(?:-\d+)*(?:_linux-\w+)?"
    )


def _library(name: str, stem: str, *uses: str, also: str = "", siblings: str = "") -> Component:
    packages = _packages(f"{name}|{also}" if also else name)
    return Component(name, stem, packages, uses, tuple(siblings.split()))


CUDA = Vendor(
    name="CUDA",
    maker="NVIDIA",
    libraries=Family("""
        libaccinj64 libcublas libcublasLt libcublasmp libcudart libcudensitymat libcudla libcudnn
        libcudnn_* libcudss libcudss_* libcufft libcufftMp libcufftw libcufile libcufile_rdma
        libcuinj64 libcupauliprop libcupti libcurand libcusolver libcusolverMg libcusolverMp
        libcusparse libcusparseLt libcustabilizer libcustatevec libcutensor libcutensorMg
        libcutensorMp libcutensornet libmathdx libnccl libnppc libnppial libnppicc libnppidei
        libnppif libnppig libnppim libnppist libnppisu libnppitc libnpps libnvJitLink libnvToolsExt
        libnvblas libnvcomp libnvfatbin libnvinfer libnvinfer_* libnvjpeg libnvjpeg2k
        libnvonnxparser libnvperf_host libnvperf_target libnvrtc libnvrtc-builtins libnvshmem_host
        libnvtiff libnvtx3interop libnvvm libpcsamplingutil
    """),
    library_prefixes=("libcu", "libnv", "libnpp", "libnccl", "libmathdx"),
    optional_libraries=Family("libcudss_* libcufile_rdma libnvinfer_*"),
    driver=DRIVER,
    devices=DEVICES,
    caches=("CUDA_CACHE_PATH",),
    jax_platform="cuda",
    # Not CUPTI: Triton bundles one for each major version, whichever the program uses.
    numbered_like_the_sdk=Family("libcublas libcublasLt libcudart libnvJitLink libnvrtc"),
    host_plugins=Family("libnccl-*"),
    plugin_variables={
        f"NCCL_{kind.upper()}_PLUGIN": f"libnccl-{kind}"
        for kind in ("env", "gin", "net", "profiler", "tuner")
    },
    plugin_user="libnccl",
    tool_paths=(
        # Nsight Compute
        *("*/target/linux-desktop-*/*", "*/host/linux-desktop-*/*", "*/target/linux-v4l*/*"),
        # Nsight Systems
        *("*/target-linux-x64/*", "*/host-linux-x64/*"),
        *("*/target-linux-sbsa*/*", "*/host-linux-armv8/*"),
        "*/compute-sanitizer/*",
    ),
    # From CUDA 12 on, every package of the toolkit depends on the first.
    conda_packages=("cuda-version-", "cuda-cudart-", "cuda-nvcc-", "cudatoolkit-"),
    own_index=(r"tensorrt.*", "https://pypi.nvidia.com"),
    host_packages=r"cuda-drivers.*|libcuda1(-.+)?|libcuda\.so.*|libcuda-[\d.-]+|libnvcuvid1"
    r"|libnvidia-(?!ml-dev).+"
    r"|nvidia-(alternative|dkms|driver|firmware|kernel|modprobe|open(?!cl|jdk)|support|utils).*",
    root_marks=(_COMPILER_FILES, _LAYOUT.root_mark("libcudart"), _LAYOUT.root_mark("libnvrtc")),
    exports=(
        # Tools differ on which of these two wins.
        Export("CUDA_HOME"),
        Export("CUDA_PATH"),
        Export("CUDA_ROOT", _COMPILER_FILES),
        Export("XLA_FLAGS", _COMPILER_FILES, flag="--xla_gpu_cuda_data_dir"),
        # CMake keeps this path in its cache, where the one on PATH would work only when launched.
        Export("CUDACXX", r"(?P<value>bin/nvcc)"),
        *removed("CUDAToolkit_ROOT CUDA_BIN_PATH CUDA_NVCC_EXECUTABLE CUDA_TOOLKIT_ROOT_DIR"),
        # Triton brings the tools that it was tested with, and CUDA 13's can't compile for sm_70.
        *removed("""
            TRITON_CUDACRT_PATH TRITON_CUDART_PATH TRITON_CUOBJDUMP_PATH TRITON_CUPTI_INCLUDE_PATH
            TRITON_CUPTI_LIB_BLACKWELL_PATH TRITON_CUPTI_LIB_PATH TRITON_LIBDEVICE_PATH
            TRITON_NVDISASM_PATH TRITON_PTXAS_BLACKWELL_PATH TRITON_PTXAS_PATH
        """),
        # Without these PyTorch, CuPy, Numba and JAX take what is in wheels or under CUDA_HOME.
        *removed("""
            CUDA_INC_PATH CUDNN_HOME CUDNN_INCLUDE_DIR CUDNN_LIBRARY CUDNN_PATH CUPY_CUDA_LIB_PATH
            MOSAIC_GPU_CUDA_ROOT MOSAIC_GPU_NVSHMEM_BC_PATH MOSAIC_GPU_NVSHMEM_SO_PATH
            NUMBA_CUDA_INCLUDE_PATH NVCC NVSHMEM_LIB_DIR PYTORCH_NVCC
        """),
    ),
    layout=_LAYOUT,
    compiler=COMPILER,
    components=(
        _library("cudart", "libcudart", also="(?<=nvidia-cuda-)runtime"),
        _library("nvrtc", "libnvrtc", also="nvrtc-builtins"),
        _library("nvjitlink", "libnvJitLink"),
        _library("nvfatbin", "libnvfatbin"),
        _library("cublas", "libcublas", "nvrtc", also="cublaslt", siblings="libcublasLt"),
        _library("cudnn", "libcudnn", "cublas", "nvrtc", also="cudnn_jit"),
        _library("cufft", "libcufft", "nvjitlink", "nvrtc", also="cufftw"),
        _library("cufile", "libcufile"),
        _library("curand", "libcurand"),
        _library("cusolver", "libcusolver", "cublas", "cusparse", "nvjitlink", also="cusolvermg"),
        _library("cusparse", "libcusparse", "nvjitlink"),
        _library("cusparselt", "libcusparseLt", "cusparse", "nvrtc", also="cusparse_lt"),
        _library("cutensor", "libcutensor", "cublas"),
        _library("cupti", "libcupti"),
        _library("nccl", "libnccl"),
        _library("npp", "libnppc", also="npp[a-z]+", siblings=_NPP),
        _library("nvjpeg", "libnvjpeg"),
        _library("cudss", "libcudss", "cublas"),
        _library("nvshmem", "libnvshmem_host"),
        # The compiler includes the runtime's headers in every file.
        Component("nvcc", None, _packages(_COMPILER_PACKAGES), ("cudart",)),
    ),
)
