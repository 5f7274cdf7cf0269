# ROCm 6.3 from AMD's apt repositories.
# Set GPU_RUNFILES_MIRROR_UBUNTU to an Ubuntu archive, or give the last source a `url`.
sdks:
  rocm:
    gfx: [gfx90a, gfx942]
    sources:
      - kind: apt
        name: rocm
        url: https://repo.radeon.com/rocm/apt/6.3.4
        suite: jammy
        packages: [hipblaslt, hsa-rocr, miopen-hip, rccl, rocblas, rocfft, rocm-device-libs]
        # A tool, which no library needs.
        exclude: [rocminfo]
      - kind: apt
        name: amdgpu
        url: https://repo.radeon.com/amdgpu/6.3.4/ubuntu
        suite: jammy
        packages: [libdrm-amdgpu-amdgpu1]
      # It comes last, since Ubuntu has older packages with AMD's names.
      - kind: apt
        name: ubuntu
        suite: jammy
        # AMD's packages link these, and don't always say so.
        packages: [libelf1, libnuma1, libtinfo6, libzstd1]
