# First: bazel run @gpu_runfiles//:cli -- lock
sdks:
  cuda:
    sources:
      - kind: pypi
        packages:
          # These three work only at one version, and pip would let them drift apart.
          - nvidia-cuda-nvcc==13.0.88
          - nvidia-nvvm==13.0.88
          - nvidia-cuda-crt==13.0.88
          - nvidia-cuda-cccl==13.0.85
          - nvidia-cuda-runtime==13.0.96
