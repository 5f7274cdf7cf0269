"""The variables that several layers know."""

#: The label of the Bazel target that the launcher started.
TARGET = "_GPU_RUNFILES_TARGET"
#: The stub that is `sys.executable`, and the interpreter that it starts in this environment.
PYTHON, REAL_PYTHON = "_GPU_RUNFILES_PYTHON", "_GPU_RUNFILES_REAL_PYTHON"
#: The folder among the runfiles where that interpreter's standard library has bytecode.
STANDARD_LIBRARY = "_GPU_RUNFILES_STANDARD_LIBRARY"
#: The pinned compilers, for compilers/forward.sh: a line NAME=PATH for each.
COMPILERS = "_GPU_RUNFILES_COMPILERS"
PREFER_HOST = "GPU_RUNFILES_PREFER_HOST"
