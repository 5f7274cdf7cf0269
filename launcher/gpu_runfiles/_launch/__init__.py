"""Turns a plan into an environment on this machine, and becomes the program.

This runs before every program. Importing `typing`, `collections`, `re` or `json` would each cost
about half an interpreter start, so here what only annotations need is imported for mypy alone.
"""
