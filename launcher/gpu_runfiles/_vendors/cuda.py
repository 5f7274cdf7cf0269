"""NVIDIA's CUDA."""

from gpu_runfiles._vendors.model import (
    LIBRARY_FOLDER,
    Component,
    DriverSearch,
    Export,
    Family,
    TestNeeds,
    Vendor,
)

_COMPILER_FILES = r"(?P<value>)(?:bin/ptxas|nvvm/libdevice/libdevice[^/]*\.bc)"


def _packages(names: str) -> str:
    """Matches cuda_nvrtc, cuda-nvrtc-dev-12-8, nvidia-cuda-nvrtc-cu12, libnvrtc12 and the like."""
    return (
        rf"(?:nvidia-)?(?:cuda[-_]|lib)?(?:{names})[\d.]*"
        r"(?:-(?:dev|headers|impl|tools))?(?:-cuda|-cu\d+)?(?:-\d+)*(?:_linux-\w+)?"
    )


def _library(name: str, stem: str, *uses: str, also: str = "") -> Component:
    return Component(name, stem, _packages(f"{name}|{also}" if also else name), uses)


CUDA = Vendor(
    name="CUDA",
    libraries=Family("""
        libaccinj64 libcublas libcublasLt libcublasmp libcudart libcudensitymat libcudla libcudnn
        libcudnn_* libcudss libcudss_* libcufft libcufftMp libcufftw libcufile libcufile_rdma
        libcuinj64 libcupti libcurand libcusolver libcusolverMg libcusolverMp libcusparse
        libcusparseLt libcustatevec libcutensor libcutensorMg libcutensornet libnccl libnppc
        libnppial libnppicc libnppidei libnppif libnppig libnppim libnppist libnppisu libnppitc
        libnpps libnvJitLink libnvToolsExt libnvblas libnvcomp libnvfatbin libnvinfer libnvinfer_*
        libnvjpeg libnvjpeg2k libnvonnxparser libnvperf_host libnvperf_target libnvrtc
        libnvrtc-builtins libnvshmem_host libnvtiff libnvtx3interop libnvvm libpcsamplingutil
    """),
    driver=Family("libcuda libcudadebugger libnvcuvid libnvidia-* libnvoptix"),
    driver_search=DriverSearch(
        library="libcuda.so.1",
        folders=(
            "/usr/local/nvidia/lib64",  # GKE
            "/usr/local/nvidia/lib",
            "/usr/lib/wsl/lib",
            "/run/opengl-driver/lib",  # NixOS
        ),
        # Unset, Triton looks in ld.so's cache alone.
        variable="TRITON_LIBCUDA_PATH",
    ),
    device_nodes=("/dev/nvidiactl", "/dev/dxg"),
    tests=TestNeeds(
        mask="CUDA_VISIBLE_DEVICES",
        inner_masks=(),
        caches=("CUDA_CACHE_PATH",),
        device_files=("/dev/nvidia*", "/dev/dxg"),
        jax_platform="cuda",
    ),
    # Not CUPTI: Triton bundles one for each major version, whichever the program uses.
    numbered_like_the_sdk=Family("libcublas libcublasLt libcudart libnvJitLink libnvrtc"),
    least_driver={11: 450, 12: 525, 13: 580},
    host_plugins=Family("libnccl-*"),
    root_marks=(
        _COMPILER_FILES,
        rf"(?P<value>){LIBRARY_FOLDER}/libcudart\.so[^/]*",
        rf"(?P<value>){LIBRARY_FOLDER}/libnvrtc\.so[^/]*",
    ),
    exports=(
        # Tools differ on which of these two wins.
        Export("CUDA_HOME"),
        Export("CUDA_PATH"),
        Export("CUDA_ROOT", _COMPILER_FILES),
        Export("XLA_FLAGS", _COMPILER_FILES, flag="--xla_gpu_cuda_data_dir"),
        # Triton brings the ptxas that it was tested with, and CUDA 13's can't compile for sm_70.
        Export("TRITON_PTXAS_PATH", ""),
        # PyTorch would build extensions with the host's cuDNN headers. Unset, it uses CUDA_HOME's.
        Export("CUDNN_HOME", ""),
        Export("CUDNN_PATH", ""),
    ),
    wheel_folder=r"nvidia/[^/]+|cusparselt|cutensor|tensorrt_libs",
    components=(
        _library("cudart", "libcudart", also="(?<=nvidia-cuda-)runtime"),
        _library("nvrtc", "libnvrtc", also="nvrtc-builtins"),
        _library("nvjitlink", "libnvJitLink"),
        _library("nvfatbin", "libnvfatbin"),
        _library("cublas", "libcublas", "nvrtc", also="cublaslt"),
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
        _library("npp", "libnppc", also="npp[a-z]+"),
        _library("nvjpeg", "libnvjpeg"),
        # The compiler includes the runtime's headers in every file.
        Component("nvcc", None, _packages("nvcc|nvvm|crt|cccl|nvptxcompiler"), ("cudart",)),
    ),
)
