"""What an extension has to share with the torch that it is built against."""

load(":versions.bzl", "major_of", "release_of")

visibility("//...")

def _problem(wheels, sdk):
    version = wheels.versions["torch"]
    if ("+rocm" in version) != (sdk.vendor.name == "ROCm") and ("+rocm" in version or wheels.cuda_majors):
        return "torch %s is not built for %s, which %s is. Take a torch and an SDK of one vendor." % (version, sdk.vendor.name, sdk.label)
    ours = major_of(sdk.libraries["libcudart"]) if "libcudart" in sdk.libraries else None
    if ours and wheels.cuda_majors and ours not in wheels.cuda_majors:
        return "torch %s is built for CUDA %d, and %s has CUDA %d. Pin the compiler and runtime of CUDA %d, or take another torch." % (
            (version, wheels.cuda_majors[0], sdk.label, ours, wheels.cuda_majors[0])
        )
    return None

def _settings(wheels, sdk, module):
    version = wheels.versions["torch"]
    release = release_of(version)
    is_new_abi = release >= [2, 7] or (release == [2, 6] and "+cu126" in version)
    is_cuda = sdk.vendor.name == "CUDA"

    # torch has its own conversions for half precision, which the SDK's would make ambiguous.
    halves = ["__CUDA_NO_HALF_OPERATORS__", "__CUDA_NO_HALF_CONVERSIONS__", "__CUDA_NO_BFLOAT16_CONVERSIONS__", "__CUDA_NO_HALF2_OPERATORS__"] if is_cuda else ["__HIP_NO_HALF_OPERATORS__", "__HIP_NO_HALF_CONVERSIONS__"]
    return struct(
        copts = ["-D" + each for each in halves] + (["--expt-relaxed-constexpr"] if is_cuda else []),
        defines = ["TORCH_API_INCLUDE_EXTENSION_H", "TORCH_EXTENSION_NAME=" + module, "_GLIBCXX_USE_CXX11_ABI=%d" % int(is_new_abi)] + ([] if is_cuda else ["USE_ROCM", "HIPBLAS_V2"]),
        standard = 20 if release >= [2, 11] else 17,
    )

TORCH = struct(
    name = "torch",
    libraries = ["lib%s.so" % name for name in ("c10", "c10_cuda", "c10_hip", "torch", "torch_cpu", "torch_cuda", "torch_hip", "torch_python")],
    more_headers = "/torch/csrc/api/include",
    problem = _problem,
    settings = _settings,
)
