# First set GPU_RUNFILES_MIRROR_DEBIAN to a Debian archive, or give the source a `url`.
# Then: bazel run @gpu_runfiles//:cli -- lock
sdks:
  rocm:
    sources:
      - kind: apt
        name: debian
        suite: bookworm
        packages: [clang-15, clang-tools-15, libamdhip64-dev, lld-15, rocm-device-libs]
