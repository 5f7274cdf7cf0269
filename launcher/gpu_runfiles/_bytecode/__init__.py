"""Compiles Python sources ahead of time, for the Python that will run them."""
