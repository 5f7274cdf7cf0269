# CUDA 12 and cuDNN from NVIDIA's redist archives. To upgrade, edit a version and run lock.
platforms: [linux-x86_64, linux-aarch64]
sdks:
  cuda:
    sources:
      - kind: redist
        url: https://developer.download.nvidia.com/compute/cuda/redist
        version: 12.8.1
        # A manifest lists no dependencies, so this is everything that gets locked.
        packages:
          - cuda_cccl
          - cuda_cudart
          - cuda_cupti
          - cuda_nvcc
          - cuda_nvrtc
          - libcublas
          - libcufft
          - libcurand
          - libcusolver
          - libcusparse
          - libnvjitlink
      - kind: redist
        name: cudnn
        url: https://developer.download.nvidia.com/compute/cudnn/redist
        version: 9.14.0
        variant: cuda12
        packages: [cudnn]
