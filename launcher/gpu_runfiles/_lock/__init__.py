"""Turns the requirements in gpu.yaml into exact archives, through each ecosystem's own resolver."""
