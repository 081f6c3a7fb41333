"""Low-rank bases."""

import math

import numpy as np

from pathkern._data.types import Array


def principal_axes(matrix: Array, tolerance: float) -> Array:
    """Orthonormal columns that span the rows, except for singular values below `tolerance`."""
    rng, size = np.random.default_rng(0), 16 + 11 * math.isqrt(len(matrix))
    while 1.5 * size < min(matrix.shape):  # sketch first, if the rank may be low
        span = np.linalg.qr(matrix.T @ rng.standard_normal((len(matrix), size)))[0]
        _, values, axes = np.linalg.svd(matrix @ span, full_matrices=False)
        if values[-16] < tolerance:
            return span @ axes[values >= tolerance].T
        size *= 2
    _, values, axes = np.linalg.svd(matrix, full_matrices=False)
    return axes[values >= tolerance].T
