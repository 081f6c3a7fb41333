"""Kernels on the local shapes of a series. Each has explicit features.

signals    the views of a series, free of its units
banks      dilated windows of those signals
scaling    from a family's statistics to features that weigh alike
base       what the kernels share
the rest   a family each: its features, and its kernel
"""
