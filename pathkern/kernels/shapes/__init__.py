"""Kernels on the local shapes of a series. Each has explicit features."""
