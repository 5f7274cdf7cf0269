"""The pytest plugin, and what `gpu_py_test` needs to run pytest."""
