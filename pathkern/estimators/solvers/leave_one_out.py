"""Ridge regression with a free intercept, at the penalty with the least leave-one-out error.

Both forms minimise Σ w (y - f(x) - b)² + penalty × ‖f‖². One eigendecomposition gives the exact
left-out prediction for every sample and every penalty.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack

from pathkern._data.types import Array

PENALTIES = np.logspace(3, -7, 21)
"""In units of the mean squared distance from the centre, in feature space."""
_LEAST_GAIN = 1e-3


class Solution(NamedTuple):
    coefficients: Array
    intercept: Array
    penalty: float
    left_out: Array
    """The prediction for each sample, from all the others."""
    error: float


def _penalties(trace: float, weights: Array, penalty: float | None) -> Array:
    if penalty is not None:
        return np.array([penalty])
    return PENALTIES * (trace / len(weights) or 1)


class _Dual:
    """The Gram matrix and the targets, centred and weighted."""

    def __init__(self, gram: Array, targets: Array, weights: Array) -> None:
        self.targets, self.roots, self.shares = targets, np.sqrt(weights), weights / weights.sum()
        self.means = gram @ self.shares
        self.matrix = gram - self.means
        self.matrix -= (self.means - self.means @ self.shares)[:, None]
        if (weights != 1).any():
            self.matrix *= np.outer(self.roots, self.roots)
        self.right = self.roots[:, None] * (targets - self.shares @ targets)
        self.trace = np.trace(self.matrix)
        self.scale = max(self.trace, gram.diagonal().max() * weights.mean() * 1e-3) or 1

    def set_aside_intercept(self, eigenvalue: float) -> None:
        """Give its direction, which centring left empty, this eigenvalue."""
        axis = np.sqrt(self.shares)
        self.matrix += np.outer(eigenvalue * axis, axis)

    def solution(self, penalty: float, scaled: Array, diagonal: Array) -> Solution:
        """From the penalised inverse: its product with `right`, and its diagonal."""
        residuals = scaled / (diagonal * self.roots)[:, None]
        coefficients = self.roots[:, None] * scaled
        intercept = self.shares @ self.targets - self.means @ coefficients
        error = float(self.shares @ np.einsum("nt,nt->n", residuals, residuals))
        return Solution(coefficients, intercept, float(penalty), self.targets - residuals, error)


def solve_dual(
    gram: Array, targets: Array, weights: Array, penalty: float | None = None
) -> Solution:
    """Predictions are `kernel rows @ coefficients + intercept`."""
    dual = _Dual(gram, targets, weights)
    dual.set_aside_intercept(-dual.scale)  # so that it comes first
    spectrum, axes = np.linalg.eigh(dual.matrix)
    spectrum, axes = spectrum[1:], axes[:, 1:]
    spectrum = np.where(spectrum > 1e-15 * len(gram) * dual.scale, spectrum, 0)

    penalties = _penalties(spectrum.sum(), weights, penalty)
    inverses = 1 / (spectrum[:, None] + penalties)
    projected = inverses[:, :, None] * (axes.T @ dual.right)[:, None, :]
    scaled = (axes @ projected.reshape(len(spectrum), -1)).reshape(len(gram), len(penalties), -1)
    diagonals = np.square(axes) @ inverses
    errors = dual.shares @ (
        np.einsum("npt,npt->np", scaled, scaled) / diagonals**2 / weights[:, None]
    )
    best = int(errors.argmin())
    return dual.solution(penalties[best], scaled[:, best], diagonals[:, best])


def descend_dual(gram: Array, targets: Array, weights: Array, guess: float) -> Solution:
    """The same, going downhill from a guess at the penalty.

    A Cholesky factorisation for each penalty tried costs an eighth of an eigendecomposition.
    """
    dual = _Dual(gram, targets, weights)
    if dual.trace < dual.scale:  # nearly constant, so rounding could spoil the factorisation
        return solve_dual(gram, targets, weights)
    dual.set_aside_intercept(dual.scale)
    penalties = _penalties(dual.trace, weights, None)

    def solve(penalty: float) -> Solution:
        matrix = dual.matrix.copy().T
        np.fill_diagonal(matrix, matrix.diagonal() + penalty)
        factor = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
        half = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        diagonal = np.einsum("ij,ij->j", half, half) - dual.shares / (dual.scale + penalty)
        return dual.solution(penalty, half.T @ (half @ dual.right), diagonal)

    # Far below the spectrum the error is flat, and shows no way to go.
    start = int(np.abs(np.log(penalties[PENALTIES > 0.005] / guess)).argmin())
    best = first = solve(penalties[start])
    for way in (penalties[start + 1 :], penalties[:start][::-1]):
        for penalty in way:
            last, tried = best, solve(penalty)
            best = tried if tried.error < last.error else last
            if tried.error > last.error * (1 - _LEAST_GAIN):
                break
        if best is not first:  # this way led downhill, so the other leads up
            break
    return best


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
    first_pass = iter(stream())
    first = next(first_pass)
    origin = first[1].mean(axis=0)  # near the mean, so that sums do not cancel
    mean, scatter = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
    cross = np.zeros((len(origin), targets.shape[1]))
    for rows, block in chain([first], first_pass):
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

    penalties = _penalties(spectrum.sum(), weights, penalty)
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
