"""Kernels on symbols and strings."""
