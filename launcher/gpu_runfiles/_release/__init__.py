"""Writes a program and its SDK as tar files, with a list of what is inside."""
