"""Kernels on rows of a table. Each can also compare the steps of two sequences."""

from pathkern._old_names import explain_missing_class as __getattr__  # noqa: F401
