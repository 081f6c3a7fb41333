"""Kernels and distances that align two sequences: DTW, soft-DTW and GAK."""
