"""The variables that several layers know. The stub and `_launch/site` spell some out again."""

#: Names the plan of the Python target that was just launched. Its entry removes it.
LAUNCHED = "_GPU_RUNFILES_LAUNCHED"
#: Makes a Python target's entry say which interpreter it has, and end.
ASKED = "_GPU_RUNFILES_ASKED"
#: The stub that is `sys.executable`, and the interpreter that it starts in this environment.
PYTHON, REAL_PYTHON = "_GPU_RUNFILES_PYTHON", "_GPU_RUNFILES_REAL_PYTHON"
#: Tells that interpreter that the stub has started it. It removes the variable.
THROUGH_STUB = "_GPU_RUNFILES_THROUGH_STUB"
#: Starts the names of those that list that interpreter's folders to import from.
IMPORTS = "_GPU_RUNFILES_IMPORTS_"
#: Under `gpu-runfiles run`, the folder in which each Python makes its stub.
INTERPRETERS = "_GPU_RUNFILES_INTERPRETERS"
#: The entry of `sys.path` that leads to `_launch/site`.
SITE = "_GPU_RUNFILES_SITE"
#: The folder among the runfiles where that interpreter's standard library has bytecode.
STANDARD_LIBRARY = "_GPU_RUNFILES_STANDARD_LIBRARY"
#: The pinned compilers, for compilers/forward.sh: a line NAME=PATH for each.
COMPILERS = "_GPU_RUNFILES_COMPILERS"
#: The folder that holds the roots of `_launch/roots.py`.
ROOTS = "_GPU_RUNFILES_ROOTS"
PREFER_HOST = "GPU_RUNFILES_PREFER_HOST"
