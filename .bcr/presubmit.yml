bcr_test_module:
  module_path: e2e/smoke
  matrix:
    # On macOS and Windows the library builds, and the tests are skipped.
    platform: [ubuntu2204, macos, windows]
    bazel: [7.x, 9.x]
  tasks:
    smoke:
      name: Use the module from another
      platform: ${{ platform }}
      bazel: ${{ bazel }}
      build_targets: ["//..."]
      test_targets: ["//..."]
