"""Ridge regression on a Gram matrix, with exact left-out predictions.

With the Gram matrix K and the targets y centred and scaled by the roots of the weights, let
G = (K + penalty)⁻¹, less its part along the intercept. The coefficients are G y. Had a group g been
left out, its residuals would be G[g, g]⁻¹ (G y)[g], so nothing is ever refitted.
"""

import numpy as np

from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks
from pathkern.estimators.solvers import linalg
from pathkern.estimators.solvers.problem import Problem, Solution

_BATCH_VALUES = 1 << 20  # of the residuals for several penalties at once
_MOST_ALWAYS_DIAGONALISED = 100  # up to here, that is as quick as three Cholesky factorisations
_PILOT_SAMPLES = 500
_LEAST_GAIN = 1e-3  # a smaller relative fall in the loss is not worth another factorisation
_STEEP_GAIN = 0.1  # after a larger fall, the least loss is still two penalties away or more
_STARTS = 1e-2, 10  # relative penalties; far from the spectrum the loss is flat, and shows no way
_FLOAT32_CONDITION = 3e5  # the trace over the penalty, up to which float32 keeps about 3 digits


def peak_bytes(problem: Problem) -> int:
    """The memory that `solve_dual` needs, with a float64 Gram matrix itself."""
    samples, largest = len(problem), problem.groups_by_size[-1].shape[1]
    matrices = 2 + linalg.EIGH_MATRICES if samples <= linalg.QUICK_EIGH else 2
    for_a_group = largest * (samples + 2 * largest)
    return 8 * (matrices * samples**2 + for_a_group + 8 * problem.targets.size + 2 * _BATCH_VALUES)


def solve_dual(
    gram: Array, problem: Problem, guess: float | None = None, workers: Workers = linalg.ONE_THREAD
) -> Solution:
    """Predictions are `kernel rows @ coefficients + intercept`. The matrix is left as it is.

    One eigendecomposition tries every penalty. A Cholesky factorisation tries one, at about a
    tenth of the cost, so it serves for a fixed penalty, and for going downhill from a `guess`.
    For a large matrix the guess comes from a sample. Those steps keep a float32 matrix in float32
    where the penalty is large enough.
    """
    system = _System(gram, problem)
    searched = problem.penalty is None
    if searched and guess is None and len(gram) > linalg.QUICK_EIGH:
        rows = sample(len(gram), _PILOT_SAMPLES)
        guess = solve_dual(gram[np.ix_(rows, rows)], problem.take(rows)).penalty
    if searched and (guess is None or len(gram) <= _MOST_ALWAYS_DIAGONALISED):
        return system.best_of_all()
    try:
        return system.downhill(guess or 1.0, workers)
    except np.linalg.LinAlgError:  # rounding in the Gram matrix outweighs the penalty
        what = f"An eigendecomposition for {len(gram):,} samples"
        require_memory(8 * (1 + linalg.EIGH_MATRICES) * gram.size, what, "Give a larger penalty")
        return system.best_of_all()


class _System:
    def __init__(self, gram: Array, problem: Problem) -> None:
        self.gram, self.problem, shares = gram, problem, problem.shares
        self.roots = np.sqrt(problem.weights)
        self.means = np.einsum("ij,j->i", gram, shares)
        self.offsets = self.means - self.means @ shares / 2
        self.right = self.roots[:, None] * (problem.targets - shares @ problem.targets)
        trace = float(problem.weights @ (gram.diagonal() - 2 * self.offsets))
        # Centring leaves the rounding errors of the entries, which an eigenvalue must exceed.
        self.rounding = 4 * np.finfo(float).eps * float(problem.weights @ abs(gram.diagonal()))
        self.trace = trace if trace > self.rounding else 0.0
        self.penalties = problem.penalties(self.trace)

    def matrix(self, dtype: type, intercept_eigenvalue: float) -> Array:
        """Centred and weighted. That leaves the intercept's direction free for any eigenvalue."""
        offsets = (self.offsets - intercept_eigenvalue / self.problem.weights.sum() / 2).astype(
            dtype
        )
        matrix = self.gram - offsets
        matrix -= offsets[:, None]
        if (self.roots != 1).any():
            matrix *= self.roots.astype(dtype)
            matrix *= self.roots.astype(dtype)[:, None]
        return matrix

    def best_of_all(self) -> Solution:
        scale = max(self.trace, 1e6 * self.rounding) or 1
        spectrum, axes = linalg.eigh(self.matrix(np.float64, -scale))
        spectrum, axes = spectrum[1:], axes[:, 1:]  # the first is the intercept's
        noise = max(self.rounding, 1e-15 * len(axes) * self.trace)
        inverses = 1 / (np.where(spectrum > noise, spectrum, 0) + self.penalties[:, None])
        projected = axes.T @ self.right
        diagonals = inverses @ np.square(axes).T

        def trial(batch: slice) -> tuple[float, int, Array, Array]:
            products = np.tensordot(axes, inverses[batch, :, None] * projected, (1, 1))
            products = products.swapaxes(0, 1)
            if self.problem.groups is None:
                residuals = products / diagonals[batch, :, None]
            else:
                pairs = zip(products, np.sqrt(inverses[batch]), strict=True)
                residuals = np.array([self.by_group(p, axes, scales) for p, scales in pairs])
            losses = self.loss(self.penalties[batch, None, None], products, residuals)
            best = int(losses.argmin())
            return losses[best], batch.start + best, products[best], residuals[best]

        batches = blocks(len(self.penalties), _BATCH_VALUES // self.right.size)
        return self.solution(*min(map(trial, batches))[1:])

    def downhill(self, guess: float, workers: Workers) -> Solution:
        if not self.trace:
            raise np.linalg.LinAlgError("The Gram matrix is constant")
        start = np.clip(guess, *np.multiply(_STARTS, self.trace / len(self.gram)))
        best = self.factorised(int(np.abs(np.log(self.penalties / start)).argmin()), workers)
        tried = {best[1]}
        for way in (1, -1):
            stride = 1
            while (index := best[1] + way * stride) not in tried:
                gain = 0.0
                if 0 <= index < len(self.penalties):
                    trial = self.factorised(index, workers)
                    gain, best = 1 - trial[0] / (best[0] or 1), min(best, trial)
                    tried.add(index)
                if gain < _LEAST_GAIN and stride == 1:
                    break
                stride = 2 if gain > _STEEP_GAIN else 1
        return self.solution(*best[1:])

    def factorised(self, index: int, workers: Workers) -> tuple[float, int, Array, Array]:
        """The loss at one of the penalties, and the arguments of `solution`."""
        penalty = self.penalties[index]
        single = self.gram.dtype == np.float32 and self.trace < _FLOAT32_CONDITION * penalty
        eigenvalue = self.trace / len(self.gram)
        matrix = self.matrix(np.float32 if single else np.float64, eigenvalue)
        np.fill_diagonal(matrix, matrix.diagonal() + penalty)
        root = linalg.invert_cholesky(matrix, workers)
        # G is root.T @ root, once the intercept's direction is projected out.
        axis = np.sqrt(self.problem.shares).astype(root.dtype)
        for rows in blocks(len(root), 64):
            root[rows] -= np.outer(root[rows] @ axis, axis)
        products = linalg.product(root.T, linalg.product(root, self.right.astype(root.dtype)))
        if self.problem.groups is None:
            residuals = products / np.einsum("ij,ij->j", root, root)[:, None]
        else:
            residuals = self.by_group(products, root.T, 1.0)
        return float(self.loss(penalty, products, residuals)), index, products, residuals

    def by_group(self, products: Array, factor: Array, scales: Array | float) -> Array:
        """G[g, g]⁻¹ products[g] for each group, where G = F @ F.T and F is `factor * scales`."""
        residuals = np.empty(products.shape)
        for members in self.problem.groups_by_size:
            for batch in blocks(len(members), _BATCH_VALUES // (members.shape[1] * len(factor))):
                rows = members[batch]
                part = factor[rows].astype(np.float64, copy=False)
                part *= scales
                residuals[rows] = linalg.solve(linalg.row_products(part), products[rows])
        return residuals

    def loss(self, penalty: Array | float, products: Array, residuals: Array) -> Array:
        roots = self.roots[:, None]
        return self.problem.loss(residuals / roots, products * (penalty / roots))

    def solution(self, index: int, products: Array, residuals: Array) -> Solution:
        problem, roots = self.problem, self.roots[:, None]
        coefficients = roots * products
        # They sum to zero. Any rounding in that sum would multiply the kernel's constant part.
        coefficients -= np.outer(problem.shares, coefficients.sum(axis=0))
        intercept = problem.shares @ problem.targets - self.means @ coefficients
        left_out = problem.targets - residuals / roots
        penalty = float(self.penalties[index])
        return Solution(coefficients, intercept, penalty, left_out, problem.error(left_out))
