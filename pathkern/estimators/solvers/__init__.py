"""The linear algebra of fitting. It knows matrices, and nothing of sequences or kernels."""
