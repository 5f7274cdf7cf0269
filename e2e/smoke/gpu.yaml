# After an edit: bazel run //:gpu.update
platforms: [linux-x86_64, linux-aarch64]
sdks:
  cuda:
    sources: [{kind: pypi, packages: [nvidia-cuda-runtime==13.0.96]}]
