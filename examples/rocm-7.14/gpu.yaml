# ROCm 7.14 from AMD's apt repository, which has a package of kernels for each architecture.
# Set GPU_RUNFILES_MIRROR_UBUNTU to an Ubuntu archive, or give the last source a `url`.
sdks:
  rocm:
    gfx: [gfx942]
    sources:
      - kind: apt
        name: rocm
        url: https://repo.amd.com/rocm/packages-multi-arch/ubuntu2204
        suite: stable
        packages: [amdrocm-blas7.14, amdrocm-dnn7.14, amdrocm-fft7.14, amdrocm-rccl7.14]
      - kind: apt
        name: ubuntu
        suite: jammy
        packages: [libatomic1]
