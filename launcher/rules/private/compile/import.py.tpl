"""Lets an extension be imported by its name alone.

Its package's own folder is kept off sys.path, where the files there would hide other modules.
"""

import importlib.util
import os
import sys

path = os.path.join(os.path.dirname(os.path.dirname(__file__)), __name__ + ".so")
spec = importlib.util.spec_from_file_location(__name__, path)
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
