"""The variables by which the launcher tells a program what it is."""

#: The label of the Bazel target that the launcher started.
TARGET = "_GPU_RUNFILES_TARGET"
#: The stub that is `sys.executable`, and the interpreter that it starts in this environment.
PYTHON, REAL_PYTHON = "_GPU_RUNFILES_PYTHON", "_GPU_RUNFILES_REAL_PYTHON"
