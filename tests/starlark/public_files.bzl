"""Loads both public files, as a user's own .bzl file would."""

load("//:defs.bzl", _gpu_sdk = "gpu_sdk")
load("//:extensions.bzl", _gpu = "gpu")

gpu = _gpu
gpu_sdk = _gpu_sdk
