"""What code has to share with the torch that it is built against."""

load("//launcher/rules/private:names.bzl", "is_in_vendor_folder")
load("//launcher/rules/private/packages:package.bzl", "by_path")
load("//launcher/rules/private/packages:providers.bzl", "PackagesInfo")
load(":vendor.bzl", "CUDA", "ROCM", "runtime_stem")
load(":versions.bzl", "major_of", "release_of")

visibility("//...")

TORCH = struct(
    name = "torch",
    includes = ["torch/include", "torch/include/torch/csrc/api/include"],
    libraries = [
        "torch/lib/lib%s.so" % name
        for name in ("c10", "c10_cuda", "c10_hip", "torch", "torch_cpu", "torch_cuda", "torch_hip", "torch_python")
    ],
)

# torch has its own conversions for half precision, which the SDK's would make ambiguous.
_COPTS = {
    CUDA.name: [
        "-D__CUDA_NO_HALF_OPERATORS__",
        "-D__CUDA_NO_HALF_CONVERSIONS__",
        "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
        "-D__CUDA_NO_HALF2_OPERATORS__",
        "--expt-relaxed-constexpr",
    ],
    ROCM.name: ["-D__HIP_NO_HALF_OPERATORS__", "-D__HIP_NO_HALF_CONVERSIONS__"],
}

def torch_defines(version):
    """Says what all code that includes torch's headers needs.

    Args:
      version: torch's, such as 2.6.0+cu126.

    Returns:
      A list of defines.
    """
    release = release_of(version)
    is_new_abi = release >= [2, 7] or (release == [2, 6] and "+cu126" in version)
    of_rocm = ["USE_ROCM", "HIPBLAS_V2"] if "+rocm" in version else []
    return ["TORCH_API_INCLUDE_EXTENSION_H", "_GLIBCXX_USE_CXX11_ABI=%d" % int(is_new_abi)] + of_rocm

def _cuda_majors(wheels):
    """Returns those of the runtimes among these."""
    start = runtime_stem(CUDA) + ".so."
    runtimes = []
    for wheel in [each for each in wheels if CUDA.name in each.vendors]:
        for path, file in by_path(wheel).items():
            if file.basename.startswith(start) and is_in_vendor_folder(path):
                runtimes.append(file)
    return depset([major_of(file) for file in runtimes]).to_list()

def _problem(version, majors, sdk):
    is_for_rocm = "+rocm" in version
    if is_for_rocm != (sdk.vendor == ROCM) and (is_for_rocm or majors):
        message = "torch %s is not built for %s, which %s is. Take a torch and an SDK of one vendor."
        return message % (version, sdk.vendor.name, sdk.label)
    ours = major_of(sdk.libraries[runtime_stem(CUDA)]) if sdk.vendor == CUDA else None
    if ours and majors and ours not in majors:
        remedy = "Pin the compiler and runtime of CUDA %d, or take another torch." % majors[0]
        return "torch %s is built for CUDA %d, and %s has CUDA %d. %s" % (version, majors[0], sdk.label, ours, remedy)
    return None

def torch_settings(ctx, label, sdk, context):
    """Checks a target against the torch whose headers it has, if it has any.

    Args:
      ctx: The context of a rule that has `wheels` and `deps`.
      label: What to call the target in a message.
      sdk: Its ToolkitInfo.
      context: Its CompilationContext.

    Returns:
      The `copts` and the least `standard` that torch asks for.
    """
    torchs_folder = "-packages/" + TORCH.includes[0]
    has_headers = any([folder.endswith(torchs_folder) for folder in context.system_includes.to_list()])
    targets = ctx.attr.wheels + ctx.attr.deps + getattr(ctx.attr, "implementation_deps", []) if has_headers else []
    packages = depset(transitive = [each[PackagesInfo].own for each in targets if PackagesInfo in each]).to_list()
    wheels = [each for each in packages if each.kind == "wheel"]
    versions = [each.version for each in wheels if each.name == TORCH.name]
    if not versions:
        return struct(copts = [], standard = 0)
    problem = _problem(versions[0], _cuda_majors(wheels), sdk)
    if problem:
        fail("%s: %s" % (label, problem))
    return struct(copts = _COPTS[sdk.vendor.name], standard = 20 if release_of(versions[0]) >= [2, 11] else 17)
