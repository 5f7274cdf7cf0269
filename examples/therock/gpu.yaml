# ROCm as one of TheRock's tarballs. lock downloads it once for its hash, unless `sha256` is given.
sdks:
  rocm:
    sources:
      - kind: archive
        name: therock
        url: https://repo.amd.com/rocm/tarball/therock-dist-linux-gfx908-7.12.0.tar.gz
