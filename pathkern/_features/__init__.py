"""Explicit features, and kernel matrices as their products."""
