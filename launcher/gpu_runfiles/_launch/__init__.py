"""Turns a plan into an environment on this machine, and becomes the program."""
