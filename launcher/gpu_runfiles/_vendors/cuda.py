"""NVIDIA's CUDA."""

from gpu_runfiles._vendors.model import LIBRARY_FOLDER, Export, Family, Vendor

_COMPILER_FILES = r"(?P<value>)(?:bin/ptxas|nvvm/libdevice/libdevice[^/]*\.bc)"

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
    ),
    wheel_folder=r"nvidia/[^/]+|cusparselt|cutensor|tensorrt_libs",
)
