"""The clang that compiles HIP."""

from gpu_runfiles._vendors.model import Compiler

COMPILER = Compiler(
    runtime="hip",
    # HIP's headers serve NVIDIA's platform too, and want to be told which.
    defines=("__HIP_PLATFORM_AMD__",),
    main_program="hipcc",
    tools=("clang", "clang++", "clang-offload-bundler", "ld.lld", "llvm-objdump", "llvm-readelf"),
    on_path=("amdclang", "amdclang++", "hipcc", "hipconfig"),
    packages={
        "whl": "rocm-sdk-core",
        "conda": "clang, lld and rocm-device-libs, and HIP's headers from an apt source, since"
        " conda-forge has none",
        "deb": "AMD's rocm-llvm, hip-dev and rocm-device-libs, or Debian's clang-N, clang-tools-N,"
        " lld-N, libamdhip64-dev and rocm-device-libs",
        "": "an archive with clang, lld, the device libraries and HIP's headers, as TheRock's are",
    },
    headers={"hip/hip_runtime.h": "libamdhip64", "rccl/rccl.h": "librccl"},
    build_only=("clang-", "hipcc", "lld-", "rocm-llvm"),
)
