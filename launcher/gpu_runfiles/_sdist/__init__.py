"""Builds a source distribution. This is the main module of a launched program."""
