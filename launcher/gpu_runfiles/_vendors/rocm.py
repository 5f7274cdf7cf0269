"""AMD's ROCm."""

from gpu_runfiles._vendors.model import LIBRARY_FOLDER, Export, Family, Vendor

_HIPBLASLT_DATA = r"hipblaslt/(?:[\d.]+/)?library(?:/gfx[^/]+)?"

ROCM = Vendor(
    name="ROCm",
    libraries=Family("""
        libMIOpen libamd_comgr libamd_smi libamdhip64 libamdocl64 libhipblas libhipblaslt libhipfft
        libhipfftw libhiprand libhiprtc libhiprtc-builtins libhipsolver libhipsparse libhipsparselt
        libhiptensor libhsa-amd-aqlprofile64 libhsa-runtime64 libhsakmt libmigraphx libmigraphx_*
        liborigami librccl librocalution librocalution_hip librocblas librocdecode librocfft
        librocfft-device-* librocjpeg librocm-core librocm-dbgapi librocm-debug-agent librocm_kpack
        librocm_smi64 librocprofiler-register librocprofiler-sdk librocprofiler-sdk-*
        librocprofiler64 librocprofiler64v2 librocrand librocroller librocshmem librocsolver
        librocsparse libroctracer64 libroctx64
    """),
    # The driver's whole user-space half is in the SDK.
    driver=Family(),
    host_plugins=Family("librccl-*"),
    root_marks=(rf"(?P<value>){LIBRARY_FOLDER}/libamdhip64\.so[^/]*",),
    exports=(
        Export("ROCM_PATH"),
        Export("ROCM_HOME"),
        Export("HIP_PATH"),
        Export("HIP_DEVICE_LIB_PATH", r"(?P<value>amdgcn/bitcode)/[^/]+\.bc"),
        Export(
            "ROCBLAS_TENSILE_LIBPATH",
            r"(?P<value>rocblas/(?:[\d.]+/)?library)/.+",
            reader="librocblas",
        ),
        # hipBLASLt looks in its per-architecture folders only when these two are unset.
        Export(
            "HIPBLASLT_TENSILE_LIBPATH",
            rf"(?P<value>{_HIPBLASLT_DATA})/TensileLibrary(?:_lazy)?(?:_gfx[^/_]+)?"
            r"\.(?:dat|yaml)(?:\.zlib)?",
            reader="libhipblaslt",
            only_if_unique=True,
        ),
        Export(
            "HIPBLASLT_EXT_OP_LIBRARY_PATH",
            rf"(?P<value>{_HIPBLASLT_DATA}/hipblasltExtOpLibrary[^/]*\.dat)",
            reader="libhipblaslt",
            only_if_unique=True,
        ),
        Export("MIOPEN_SYSTEM_DB_PATH", r"(?P<value>share/miopen/db)/[^/]+", reader="libMIOpen"),
        Export("AMDGPU_ASIC_ID_TABLE_PATHS", r"(?P<value>)amdgpu\.ids"),
        Export("TRITON_LIBHIP_PATH", r"(?P<value>libamdhip64\.so)", reader="libamdhip64"),
    ),
    wheel_folder=r"_rocm_sdk_[^/]+",
)
