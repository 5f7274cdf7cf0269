# Never edit this file or its lock: they stand for those that users have committed.
platforms: [linux-x86_64, linux-aarch64]
sdks:
  cuda:
    sources:
      - kind: redist
        url: https://example.com/cuda/redist
        version: 12.10
        packages: [cuda_cudart, cuda_nvrtc, libcublas]
      - kind: redist
        name: cudnn
        url: https://example.com/cudnn/redist
        version: 9.14.0
        variant: cuda12
        packages: [cudnn]
      - kind: pypi
        name: own-index
        url: https://example.com/simple
        packages: [nvidia-nccl-cu12==2.26.2]
        exclude: [tool]
      - kind: pypi
        packages: ["nvidia-cufft-cu12>=11,<12"]
  rocm:
    gfx: [gfx90a, gfx942]
    sources:
      - kind: apt
        name: amd
        url: https://example.com/rocm/apt
        suite: jammy
        components: [main, proprietary]
        packages: [rocblas=4.3.0, hipblaslt]
        exclude: [rocminfo]
      - kind: apt
        suite: ./
  hip:
    sources:
      - kind: conda
        channel: https://example.com/channel
        packages: [hip-runtime-amd=6.3.3]
        exclude: [libcurl]
      - kind: conda
        name: by_name
        channel: extras
        packages: [libzlib]
  nightly:
    sources:
      - kind: archive
        url: https://example.com/tarball/therock-dist-linux-gfx908-7.12.0.tar.gz
      - kind: archive
        name: private
        file: extras.zip
        version: 1.0
        sha256: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
