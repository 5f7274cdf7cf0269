"""`bazel run @gpu_runfiles//:cli`."""

import os

from gpu_runfiles._commands.cli import main

# `bazel run` starts a program among its runfiles, and the user means paths from where they are.
os.chdir(os.environ.get("BUILD_WORKING_DIRECTORY", "."))
main()
