# Runs a device compiler so that it finds nothing of a host's toolkit, and says what its failures mean.
# Usage: sh compile.sh SCRATCH PROGRAM_FOLDERS LIBRARY_FOLDERS DEPENDENCY_FILE PATTERN COMMAND...
# PATTERN matches the paths of a host's GPU headers. This is sh since it starts once for each source.

scratch=$1 programs=$2 libraries=$3 dependencies=$4 pattern=$5
shift 5

unset CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH CCC_OVERRIDE_OPTIONS
unset INCLUDES SYSTEM_INCLUDES LIBRARIES NVCC_APPEND_FLAGS NVCC_CCBIN NVCC_PREPEND_FLAGS
unset HIP_DEVICE_LIB_PATH HIP_PATH ROCM_PATH

trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch" || exit

explain() {
  if grep -qE "$1" "$scratch/said"; then echo "gpu_runfiles: $2" >&2; fi
}

# With this PWD, debug information names no sandbox.
PATH=$programs:${PATH:-/usr/bin:/bin} PWD=/proc/self/cwd TMPDIR=$scratch \
  LD_LIBRARY_PATH=${libraries:-${LD_LIBRARY_PATH-}} "$@" 2>"$scratch/said"
status=$?
[ ! -s "$scratch/said" ] || cat "$scratch/said" >&2

if [ "$status" != 0 ]; then
  explain 'unsupported (GNU|clang) version' "the C++ toolchain is too new for this nvcc.\
 Use an older one, pin a newer nvcc, or add -allow-unsupported-compiler to copts."
  explain 'Unsupported \.version' "nvcc and NVVM have different versions. Pin both to one."
  explain 'Unsupported gpu architecture' "this nvcc lacks that architecture.\
 Change archs, or pin another release."
  explain '(thrust/|cub/|cuda/|nv/target).*No such file' "the SDK lacks Thrust, CUB and libcu++.\
 Add its CCCL package, such as nvidia-cuda-cccl."
  exit "$status"
fi

# The compiler's own folders, such as /usr/include, may have a toolkit's headers in them.
if [ -n "$dependencies" ] && found=$(grep -m 1 -oE "$pattern" "$dependencies"); then
  echo "gpu_runfiles: this includes ${found# }, which is the host's and not the pinned SDK's." \
    "Add the package that has this header to the SDK." >&2
  exit 1
fi
