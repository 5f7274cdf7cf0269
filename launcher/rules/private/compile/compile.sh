# Runs a device compiler so that it finds nothing of a host's toolkit, and says what its failures mean.
# Usage: sh compile.sh SCRATCH PROGRAM_FOLDERS LIBRARY_FOLDERS DEPENDENCY_FILE PATTERN COMMAND...
# PATTERN matches the paths of a host's GPU headers. This is sh since it starts once for each source.
# With no PROGRAM_FOLDERS the command is the C++ toolchain's, and keeps the environment that it has in Bazel's actions.
# Those of the headers in the file $GPU_HEADERS that weren't read are listed in $GPU_UNUSED.

scratch=$1 programs=$2 libraries=$3 dependencies=$4 pattern=$5
shift 5

if [ -n "$programs" ]; then
  unset CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH CCC_OVERRIDE_OPTIONS
  unset INCLUDES SYSTEM_INCLUDES LIBRARIES NVCC_APPEND_FLAGS NVCC_CCBIN NVCC_PREPEND_FLAGS
  unset HIP_DEVICE_LIB_PATH HIP_PATH ROCM_PATH
fi

trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch" || exit

explain() {
  if grep -qE "$1" "$scratch/said"; then echo "gpu_runfiles: $2" >&2; fi
}

# With this PWD, debug information names no sandbox.
PATH=${programs:+$programs:}${PATH:-/usr/bin:/bin} PWD=/proc/self/cwd TMPDIR=$scratch \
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
  explain 'Unresolved extern|Undefined reference to|undefined (hidden |protected )?symbol|separate compilation' \
    "device code uses something of another file. Set rdc = True on this target and on the one that defines it,\
 and have that one in deps. A static library of the SDK goes in deps too, as @SDK//cc:NAME_static."
  exit "$status"
fi

[ -n "$dependencies" ] || exit 0
# Steps that run at once add to it in any order.
LC_ALL=C sort -u -o "$dependencies" "$dependencies" || exit

# The compiler's own folders, such as /usr/include, may have a toolkit's headers in them.
if found=$(grep -m 1 -oE "$pattern" "$dependencies"); then
  echo "gpu_runfiles: this includes ${found# }, which is the host's and not the pinned SDK's." \
    "Add the package that has this header to the SDK." >&2
  exit 1
fi

# Compilers spell one path in many ways, so a header counts as read if any file of its name was.
LC_ALL=C awk -F '[/ ]' '
  FILENAME == ARGV[1] { for (field = 1; field <= NF; field++) read[$field]; next }
  $NF ~ /^[A-Za-z0-9_.+-]+$/ && !($NF in read)
' "$dependencies" "$GPU_HEADERS" >"$GPU_UNUSED"
