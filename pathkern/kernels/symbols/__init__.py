"""Kernels on symbols and strings."""

from pathkern._old_names import explain_missing_class as __getattr__  # noqa: F401
