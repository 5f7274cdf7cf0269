sdks:
  cuda12:
    sources:
      - kind: pypi
        packages: [nvidia-cuda-runtime-cu12==12.9.79]
