"""Ridge regression with the coefficients confined to a few directions in feature space."""

import numpy as np

from pathkern._data.types import Array
from pathkern._schedule.tiles import blocks
from pathkern.estimators.solvers import linalg
from pathkern.estimators.solvers.problem import Problem
from pathkern.estimators.solvers.table import QuantisedTable, SparseTable

_ROWS = 2048
_LEAST_NEW_PART = 1e-4  # of a direction; less could be the rounding of float32


def room_for(targets: int) -> int:
    """How many directions a subspace holds before it starts again from its last two solutions."""
    return max(384, 4 * targets)


class Subspace:
    """Orthonormal directions, each sample's coordinates along them, and the solution in those."""

    def __init__(self, table: QuantisedTable | SparseTable, problem: Problem) -> None:
        self.table, self.problem, self.used = table, problem, 0
        width = problem.targets.shape[1]
        # One direction a row, so that only the memory in use is ever touched.
        self.directions = np.empty((room_for(width), table.size), np.float32)
        self.coordinates = np.empty((room_for(width), len(problem)), np.float32)
        self.solution = self.previous = np.zeros((0, width))
        self.train_on(len(problem))

    def train_on(self, count: int) -> None:
        """Fit the first `count` samples from now on, and judge penalties on the others."""
        problem, self.held_out = self.problem, slice(count, None)
        self.weights = problem.weights * (np.arange(len(problem)) < count)
        self.intercept = self.level = self.weights @ problem.targets / self.weights.sum()
        self.centred = problem.targets - self.level
        self.spread = float(self.weights @ np.square(self.centred).sum(axis=1)) or 1.0
        self.judges = problem.shares[count:]
        if problem.categorical:  # a class that was held out whole cannot be predicted
            self.judges = self.judges * (problem.targets[count:] @ (self.level > 0))
        self._update_moments(0)

    def coefficients(self) -> Array:
        return linalg.product(self.directions[: self.used].T, self.solution.astype(np.float32))

    def predictions(self, rows: slice) -> Array:
        coordinates = self.coordinates[: self.used, rows].T
        return linalg.product(coordinates, self.solution.astype(np.float32)) + self.intercept

    def gradient(self, penalty: float) -> Array:
        """Of the objective in the whole feature space, pointing downhill."""
        residuals = self.weights[:, None] * (self.problem.targets - self.predictions(slice(None)))
        return self.table.transposed_times(residuals) - penalty * self.coefficients()

    def solve(self, penalties: Array) -> tuple[int, Array]:
        """Keep the solution at the best penalty. Returns its index, and for each penalty the
        share of the objective that the features remove."""
        total = self.weights.sum()
        mean = self.sums / total
        spectrum, axes = linalg.eigh(self.scatter - total * np.outer(mean, mean))
        right = axes.T @ self.cross
        inverses = 1 / (spectrum.clip(0) + penalties[:, None])
        held = (self.coordinates[: self.used, self.held_out].T - mean) @ axes
        targets = self.centred[self.held_out]
        losses = [
            self.judges @ np.square(targets - held @ (inverse[:, None] * right)).sum(axis=1)
            for inverse in inverses
        ]
        best = int(np.argmin(losses)) if np.ptp(losses) else len(penalties) // 4
        self.solution = axes @ (inverses[best][:, None] * right)
        self.intercept = self.level - mean @ self.solution
        return best, inverses @ np.square(right).sum(axis=1) / self.spread

    def extend(self, vectors: Array) -> None:
        """Add what is new in these columns."""
        unchanged = self.used
        if self.used + vectors.shape[1] > len(self.directions):
            self._restart()
            unchanged = 0
        lengths = np.linalg.norm(vectors, axis=0)
        vectors = (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)
        old = self.directions[: self.used]
        for _ in range(2):  # the second pass removes the rounding of the first
            vectors = _orthonormal(vectors - old.T @ (old @ vectors))
        new = slice(self.used, self.used + vectors.shape[1])
        if vectors.size:
            self.directions[new], self.coordinates[new] = vectors.T, self.table.times(vectors).T
        self.used = new.stop
        self.previous = np.pad(self.solution, ((0, vectors.shape[1]), (0, 0)))
        self._update_moments(unchanged)

    def _restart(self) -> None:
        """Keep the solution and the last step, which is all that conjugate gradients remember."""
        mixes = np.linalg.qr(np.hstack([self.solution, self.previous]))[0].T
        for array in (self.directions, self.coordinates):
            for part in blocks(array.shape[1], _ROWS):
                array[: len(mixes), part] = mixes @ array[: self.used, part]
        self.used, self.solution = len(mixes), mixes @ self.solution

    def _update_moments(self, unchanged: int) -> None:
        """The weighted sums of the coordinates, their products, and those with the targets."""
        used, width = self.used, self.centred.shape[1]
        sums, scatter, cross = np.zeros(used), np.zeros((used, used)), np.zeros((used, width))
        for rows in blocks(len(self.weights), _ROWS):
            part = self.coordinates[:used, rows].astype(np.float64)
            weighted = part[unchanged:] * self.weights[rows]
            sums[unchanged:] += weighted.sum(axis=1)
            scatter[unchanged:] += weighted @ part.T
            cross[unchanged:] += weighted @ self.centred[rows]
        if unchanged:
            sums[:unchanged], cross[:unchanged] = self.sums, self.cross
            scatter[:unchanged] = np.hstack([self.scatter, scatter[unchanged:, :unchanged].T])
        self.sums: Array = sums
        self.scatter: Array = scatter
        self.cross: Array = cross


def _orthonormal(vectors: Array) -> Array:
    """A basis for columns of at most unit length."""
    vectors = vectors.astype(np.float64)
    spectrum, axes = linalg.eigh(vectors.T @ vectors)
    kept = spectrum > _LEAST_NEW_PART**2
    return (vectors @ (axes[:, kept] / np.sqrt(spectrum[kept]))).astype(np.float32)
