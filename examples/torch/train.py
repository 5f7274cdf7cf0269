"""Multiplies two matrices, on a GPU if there is one, and checks where CUDA came from."""

import torch

import gpu_runfiles

device = "cuda" if torch.cuda.is_available() else "cpu"
ones = torch.ones(2, 2, device=device)
print("Sum:", (ones @ ones).sum().item(), "on", device)
print("From the host:", gpu_runfiles.audit().leaks)
