"""Kernels and distances that align two sequences: DTW, soft-DTW and GAK."""

from pathkern._old_names import explain_missing_class as __getattr__  # noqa: F401
