"""This machine: its libraries, its driver and its devices."""
