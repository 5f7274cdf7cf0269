"""Turns a plan into an environment on this machine, and becomes the program.

This runs before every program, so it imports little.
"""
