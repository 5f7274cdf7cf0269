# After an edit: tools/bazel run //:cli -- lock --no-urls app/gpu.yaml
sdks:
  cuda:
    sources:
      - kind: pypi
        packages:
          - nvidia-cuda-runtime==13.0.96
          - nvidia-cuda-nvrtc==13.0.88
          - nvidia-curand==10.4.0.35
  rocm:
    sources:
      - kind: conda
        name: conda_forge
        channel: conda-forge
        packages: [hip-runtime-amd=6.3.3]
        # Only the debuginfod parts of elfutils use these.
        exclude: [libarchive, libcurl, libmicrohttpd, libsqlite]
