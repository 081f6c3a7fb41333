"""Ridge regression on streamed features, with exact left-out predictions.

Let Z be the features, centred, weighted and whitened by the penalised scatter matrix, with a column
for the intercept. Z Zᵀ is the hat matrix H. Had a group g been left out, its residuals r[g] would
be (1 - H[g, g])⁻¹ r[g]. A group with more samples than features is cheaper to subtract from the
scatter matrix.
"""

from collections.abc import Callable, Iterator

import numpy as np

from pathkern._data.types import Array, Indices
from pathkern._schedule.tiles import Workers, blocks, progress_bar
from pathkern.estimators.solvers import linalg
from pathkern.estimators.solvers.problem import Problem, Solution

Features = Callable[[Indices], Array]
"""The features of some samples, as (samples, features)."""

_ROWS = 1024
_LEAST_FREEDOM = 1e-12  # keeps 1 - H positive where a sample has a feature to itself


def peak_bytes(features: int, targets: int) -> int:
    """The memory that `solve_primal` needs, beside arrays of the targets' size."""
    return 8 * features * ((1 + linalg.EIGH_MATRICES) * features + 4 * _ROWS + 4 * targets)


def solve_primal(
    features: Features, problem: Problem, workers: Workers = linalg.ONE_THREAD
) -> Solution:
    """Predictions are `features @ coefficients + intercept`.

    Features are asked for a block of samples at a time, so memory does not grow with their number.
    """
    searched = problem.penalty is None
    with progress_bar(2 + searched, workers.progress) as advance:
        system = _System(features, problem, workers)
        advance()
        penalties = problem.penalties(system.spectrum.sum())
        losses = np.zeros(len(penalties))
        if searched:
            for index, rows, left_out, fitted in system.residuals(penalties):
                losses[index] += problem.loss(left_out, fitted, rows)
            advance()
        penalty = float(penalties[losses.argmin()])
        predictions = problem.targets.astype(np.float64)
        for _, rows, left_out, _ in system.residuals(np.array([penalty])):
            predictions[rows] -= left_out
        advance()
    coefficients = system.axes @ (system.cross / (system.spectrum + penalty)[:, None])
    intercept = system.level - system.mean @ coefficients
    return Solution(coefficients, intercept, penalty, predictions, problem.error(predictions))


class _System:
    def __init__(self, features: Features, problem: Problem, workers: Workers) -> None:
        self.features, self.problem, self.workers = features, problem, workers
        self.roots, self.total = np.sqrt(problem.weights)[:, None], problem.weights.sum()
        self.level = problem.shares @ problem.targets
        for part in blocks(len(problem), _ROWS):
            rows = np.arange(part.start, part.stop)
            table, roots = features(rows), self.roots[part]
            if not part.start:
                origin = table.mean(axis=0, dtype=float)  # near the mean, so sums do not cancel
                shift, scatter = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
                cross = np.zeros((len(origin), len(self.level)))
            table = (table - origin) * roots
            shift += roots[:, 0] @ table / self.total
            linalg.add_row_products(scatter, table.T, workers)
            cross += table.T @ self.right(rows)
        scatter -= np.outer(self.total * shift, shift)
        spectrum, axes = linalg.eigh(scatter)
        kept = spectrum > 1e-15 * len(spectrum) * max(spectrum[-1], 0)
        self.mean, self.spectrum, self.axes = origin + shift, spectrum[kept], axes[:, kept]
        self.cross = self.axes.T @ cross

    def right(self, rows: Indices) -> Array:
        return self.roots[rows] * (self.problem.targets[rows] - self.level)

    def rotated(self, rows: Indices) -> Array:
        """The intercept's column, then the features on the scatter matrix's axes; all weighted."""
        table = linalg.product(self.features(rows) - self.mean, self.axes, self.workers)
        return self.roots[rows] * np.hstack([np.ones((len(rows), 1)), table])

    def residuals(self, penalties: Array) -> Iterator[tuple[int, Indices, Array, Array]]:
        """A penalty's index, some samples, and their residuals when left out and when fitted."""
        diagonals = np.insert(self.spectrum + penalties[:, None], 0, self.total, axis=1)
        cross = np.insert(self.cross, 0, 0, axis=0)
        for members in self.problem.groups_by_size:
            size = members.shape[1]
            route = self.by_hat_matrix if size <= len(cross) else self.by_subtraction
            for batch in blocks(len(members), _ROWS // size):
                for index, rows, left_out, fitted in route(members[batch], diagonals, cross):
                    yield index, rows, left_out / self.roots[rows], fitted / self.roots[rows]

    def by_hat_matrix(
        self, members: Indices, diagonals: Array, cross: Array
    ) -> Iterator[tuple[int, Indices, Array, Array]]:
        rows, size = members.ravel(), members.shape[1]
        table, right = self.rotated(rows), self.right(rows)
        leverages = (1 / diagonals) @ np.square(table).T
        for index, diagonal in enumerate(diagonals):
            fitted = right - table @ (cross / diagonal[:, None])
            if size == 1:
                left_out = fitted / np.maximum(1 - leverages[index], _LEAST_FREEDOM)[:, None]
            else:
                hat = linalg.row_products((table / np.sqrt(diagonal)).reshape(*members.shape, -1))
                freedom = (1 + _LEAST_FREEDOM) * np.eye(size) - hat
                left_out = linalg.solve(freedom, fitted.reshape(*members.shape, -1))
            yield index, rows, left_out.reshape(fitted.shape), fitted

    def by_subtraction(
        self, members: Indices, diagonals: Array, cross: Array
    ) -> Iterator[tuple[int, Indices, Array, Array]]:
        for group in members:
            parts = [group[part] for part in blocks(len(group), _ROWS)]
            scatter, rest = np.zeros((len(cross), len(cross))), cross.copy()
            for rows in parts:
                table = self.rotated(rows)
                linalg.add_row_products(scatter, table.T, self.workers)
                rest -= table.T @ self.right(rows)
            refits = [
                linalg.solve((np.diag((1 + _LEAST_FREEDOM) * diagonal) - scatter)[None], rest[None])
                for diagonal in diagonals
            ]
            for rows in parts:
                table, right = table if len(parts) == 1 else self.rotated(rows), self.right(rows)
                for index, diagonal in enumerate(diagonals):
                    fitted = right - table @ (cross / diagonal[:, None])
                    yield index, rows, right - table @ refits[index][0], fitted
