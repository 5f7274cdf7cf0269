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

env:
  TEST_BAZEL: bazelisk

jobs:
  quick:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Let tests make namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tools/test

  bazel:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      USE_BAZEL_VERSION: 7.7.1
    steps:
      - uses: actions/checkout@v4
      - name: Let tests make namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tools/test --bazel

  stacks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # Each is a Bazel and a rules_python, as in tests/support/stacks.py.
        stack:
          - 7.7.1-1.4.0
          - 7.7.1-2.0.3
          - 8.7.0-1.4.0
          - 8.7.0-1.6.3
          - 8.7.0-2.3.2
          - 9.0.0-1.7.0
          - 9.0.0-1.8.5
          - 9.0.0-1.9.0
          - 9.0.0-2.0.3
          - 9.0.0-2.2.0
          - 9.0.0-2.3.2
    steps:
      - uses: actions/checkout@v4
      - name: Let tests make namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tools/test --stacks -k ${{ matrix.stack }}

  # The newest of both, so that a release which breaks us is noticed.
  current:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      USE_BAZEL_VERSION: 9.x
    steps:
      - uses: actions/checkout@v4
      - name: Let tests make namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Make room for the wheels
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /opt/hostedtoolcache
      - name: Look up the newest rules_python
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(gh release view --repo bazel-contrib/rules_python --json tagName --jq .tagName)
          echo "TEST_RULES_PYTHON=$version" >>"$GITHUB_ENV"
      - run: tools/test --current
