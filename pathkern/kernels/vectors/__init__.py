"""Kernels on rows of a table. Each can also compare the steps of two sequences."""
