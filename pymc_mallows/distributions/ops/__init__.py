"""Deterministic PyTensor ops, from which the log densities are built."""
