"""What compiling has to know of each vendor, whichever compiler does it."""

load("//launcher/rules/private:names.bzl", "architectures_in")
load("//launcher/rules/private:vendors.bzl", "ARCHITECTURE_PREFIXES", "COMPILERS", "LINKED", "MERGED_ROOT")
load(":versions.bzl", "dotted", "major_of", "release_of")

visibility("//...")

_OF_CUDA, _OF_ROCM = struct(**COMPILERS["CUDA"]), struct(**COMPILERS["ROCm"])

def runtime_stem(vendor):
    """Returns such as "libcudart"."""
    return LINKED[vendor.facts.runtime][0]

def _cuda_major(sdk):
    return major_of(sdk.libraries[runtime_stem(CUDA)])

def _root(sdk):
    return sdk.includes[0].rpartition("/")[0]

def _is_cuda_arch(name):
    kind, _, number = name.partition("_")
    return kind in ("sm", "compute") and number.removesuffix("a").removesuffix("f").isdigit()

def _default_cuda_archs(sdk):
    major = _cuda_major(sdk) or 99
    numbers = [number for since, number in _OF_CUDA.default_architectures.items() if int(since) <= major]
    return ["sm_" + numbers[-1], "compute_" + numbers[-1]] if numbers else []

def _cuda_for_editors(sdk):
    # An editor's clang may be older than the architecture, and parses the host's side in any case.
    return [
        "-xcuda",
        "--cuda-host-only",
        "--cuda-path=" + _root(sdk),
        "--no-cuda-version-check",
        "-nocudalib",
        "-Wno-unknown-cuda-version",
    ]

def _cuda_wheel_folders(sdk):
    """From CUDA 13 on, most wheels share one folder."""
    major = _cuda_major(sdk) or 0
    apart = ["%s/%s/lib" % (MERGED_ROOT.parent, name) for name in MERGED_ROOT.apart]
    shared = "%s/%s%d/lib" % (MERGED_ROOT.parent, MERGED_ROOT.shared_prefix, major)
    return ([shared] if major >= 13 else _OF_CUDA.wheel_folders) + apart

CUDA = struct(
    name = "CUDA",
    facts = _OF_CUDA,
    is_arch = _is_cuda_arch,
    default_archs = _default_cuda_archs,
    for_editors = _cuda_for_editors,
    wheel_folders = _cuda_wheel_folders,
)

# nvcc includes its runtime's header in every file, and one source is to serve both.
HIP_RUNTIME_HEADER = ["-include", _OF_ROCM.device_headers[0]]

def _is_rocm_arch(name):
    processor = name.partition(":")[0]
    is_generic = processor.startswith(ARCHITECTURE_PREFIXES["ROCm"]) and processor.endswith("-generic")
    return is_generic or architectures_in(processor) == [processor]

def rocm_flags(sdk):
    """Tells a clang where the SDK is, and which. Debian has no file that says so, and clang would assume 3.5."""
    runtimes = [file for file in sdk.files.values() if file.basename.startswith(runtime_stem(ROCM) + ".so")]
    release = max([release_of(file.basename.partition(".so.")[2]) for file in runtimes])
    return ["--rocm-path=" + _root(sdk), "--hip-version=" + dotted((release + [0])[:2] if release else [6, 0])]

ROCM = struct(
    name = "ROCm",
    facts = _OF_ROCM,
    is_arch = _is_rocm_arch,
    default_archs = lambda _sdk: [],
    for_editors = lambda sdk: ["-xhip", "--cuda-host-only", "-nogpulib"] + rocm_flags(sdk) + HIP_RUNTIME_HEADER,
    wheel_folders = lambda _sdk: _OF_ROCM.wheel_folders,
)

VENDORS = (CUDA, ROCM)

def _evidence(vendor, files, libraries):
    """The strongest comes first."""
    has_any_library = any([LINKED[name][0] in libraries for name in vendor.facts.libraries])
    return runtime_stem(vendor) in libraries, vendor.facts.main_header in files, has_any_library

def vendor_among(files, libraries):
    """Says whose SDK it is. Its compilers say nothing of that: clang serves both.

    Args:
      files: Its files, by their paths.
      libraries: Its shared libraries, by their stems.

    Returns:
      One of VENDORS, or None.
    """
    evidence = [_evidence(vendor, files, libraries) for vendor in VENDORS]
    return VENDORS[evidence.index(max(evidence))] if any(max(evidence)) else None
