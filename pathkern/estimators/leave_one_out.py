"""Ridge regression with a free intercept, at the penalty with the least leave-one-out error.

Both forms minimise Σ w (y - f(x) - b)² + penalty × ‖f‖². One eigendecomposition gives the exact
left-out prediction for every sample and every penalty.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pathkern._engine.types import Array

PENALTIES = np.logspace(3, -7, 21)
"""In units of the mean squared distance from the centre, in feature space."""


class Solution(NamedTuple):
    coefficients: Array
    intercept: Array
    penalty: float
    left_out: Array
    """The prediction for each sample, from all the others."""
    error: float


def _penalties(spectrum: Array, weights: Array, penalty: float | None) -> Array:
    if penalty is not None:
        return np.array([penalty])
    return PENALTIES * (spectrum.sum() / len(weights) or 1)


def solve_dual(
    gram: Array, targets: Array, weights: Array, penalty: float | None = None
) -> Solution:
    """Predictions are `kernel rows @ coefficients + intercept`."""
    roots, shares = np.sqrt(weights), weights / weights.sum()
    means = gram @ shares
    centred = gram - means - (means - means @ shares)[:, None]
    centred *= roots * roots[:, None]
    # The intercept's direction gets a negative eigenvalue, to come first and be left out.
    shift = max(np.trace(centred), np.abs(gram).max() * weights.mean() * 1e-3) or 1
    centred -= np.outer(roots * (shift / weights.sum()), roots)
    spectrum, axes = np.linalg.eigh(centred)
    spectrum, axes = spectrum[1:], axes[:, 1:]
    spectrum = np.where(spectrum > 1e-15 * len(gram) * shift, spectrum, 0)

    penalties = _penalties(spectrum, weights, penalty)
    inverses = 1 / (spectrum[:, None] + penalties)
    projected = axes.T @ (roots[:, None] * (targets - shares @ targets))
    scaled = axes @ (inverses[:, :, None] * projected[:, None, :]).reshape(len(spectrum), -1)
    scaled = scaled.reshape(len(gram), len(penalties), -1)
    residuals = scaled / (np.square(axes) @ inverses * roots[:, None])[:, :, None]
    errors = shares @ np.einsum("npt,npt->np", residuals, residuals)
    best = int(errors.argmin())
    coefficients = roots[:, None] * scaled[:, best]
    intercept = shares @ targets - means @ coefficients
    left_out = targets - residuals[:, best]
    return Solution(coefficients, intercept, float(penalties[best]), left_out, float(errors[best]))


def solve_primal(
    stream: Callable[[], Iterable[tuple[slice, Array]]],
    targets: Array,
    weights: Array,
    penalty: float | None = None,
) -> Solution:
    """Predictions are `features @ coefficients + intercept`.

    `stream()` yields the features a block of rows at a time, so memory does not grow with them.
    """
    total = weights.sum()
    level = weights @ targets / total
    origin = next(iter(stream()))[1].mean(axis=0)  # near the mean, so that sums do not cancel
    mean, scatter = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
    cross = np.zeros((len(origin), targets.shape[1]))
    for rows, block in stream():
        roots = np.sqrt(weights[rows])
        block = (block - origin) * roots[:, None]
        mean += roots @ block / total
        scatter += block.T @ block
        cross += block.T @ (roots[:, None] * (targets[rows] - level))
    scatter -= np.outer(total * mean, mean)
    mean += origin
    spectrum, axes = np.linalg.eigh(scatter)
    kept = spectrum > 1e-15 * len(spectrum) * max(spectrum[-1], 0)
    spectrum, axes = spectrum[kept], axes[:, kept]

    penalties = _penalties(spectrum, weights, penalty)
    inverses = 1 / (spectrum[:, None] + penalties)
    solutions = inverses[:, :, None] * (axes.T @ cross)[:, None, :]
    freedom, errors = np.empty((len(targets), len(penalties))), np.zeros(len(penalties))
    for rows, block in stream():
        block = (block - mean) @ axes
        leverages = weights[rows, None] * (np.square(block) @ inverses + 1 / total)
        freedom[rows] = np.maximum(1 - leverages, 1e-12)
        residuals = (targets[rows] - level)[:, None] - np.tensordot(block, solutions, 1)
        errors += weights[rows] @ (np.square(residuals).sum(axis=2) / freedom[rows] ** 2) / total

    best = int(errors.argmin())
    coefficients = axes @ solutions[:, best]
    intercept = level - mean @ coefficients
    fitted = np.concatenate([block @ coefficients + intercept for _, block in stream()])
    left_out = targets - (targets - fitted) / freedom[:, best, None]
    return Solution(coefficients, intercept, float(penalties[best]), left_out, float(errors[best]))
