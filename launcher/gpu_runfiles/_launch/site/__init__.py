"""The folder that the launcher puts on PYTHONPATH, and that a Python target has among its imports.

Any Python 3 may import these files, as top-level modules and with no gpu_runfiles at hand.
"""
