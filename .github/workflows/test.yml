name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  quick:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Let tests make namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tools/test

  current:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        bazel: [7.x, 8.x, 9.x]
        # Bazel raises the least one to what it needs itself.
        rules_python: [least, newest]
    env:
      TEST_BAZEL: bazelisk
      USE_BAZEL_VERSION: ${{ matrix.bazel }}
    steps:
      - uses: actions/checkout@v4
      - name: Let tests make namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Make room for the wheels, and install bubblewrap
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /opt/hostedtoolcache
          sudo apt-get update && sudo apt-get install -y bubblewrap
      - name: Look up the newest rules_python
        if: matrix.rules_python == 'newest'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(gh release view --repo bazel-contrib/rules_python --json tagName --jq .tagName)
          echo "TEST_RULES_PYTHON=$version" >>"$GITHUB_ENV"
      - run: tools/test --current
